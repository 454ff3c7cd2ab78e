"""`tastebud add DATASET TYPE ...`: one subcommand for each type of source."""

from typing import Any

import click

from pipelines.cli.add import bookmarks, films, music, table
from pipelines.cli.group import Group


class SourceTypeGroup(Group):
    def resolve_command(self, context: click.Context, args: list[str]) -> Any:
        # Most often, the dataset's name was left out. Click handles an option here, such as --help.
        if args[0] not in self.commands and args[0] not in context.help_option_names:
            raise click.UsageError(
                f"Give a name for the dataset, then one of {', '.join(self.commands)}: "
                "`tastebud add movies movielens ml-1m`.",
                context,
            )
        return super().resolve_command(context, args)


@click.group(cls=SourceTypeGroup, subcommand_metavar="TYPE [ARGS]...")
@click.argument("dataset")
@click.pass_context
def add(context: click.Context, dataset: str) -> None:
    """Add a source to a dataset, creating the dataset and the config if need be."""
    context.obj = dataset


for command in (
    films.add_movielens,
    films.add_imdb,
    films.add_letterboxd,
    table.add_table,
    table.add_sql,
    music.add_lastfm,
    music.add_listenbrainz,
    music.add_spotify,
    bookmarks.add_bookmarks,
):
    add.add_command(command)
