"""The film sources of `tastebud add`."""

from pathlib import Path

import click

from pipelines.cli.add.options import format_options
from pipelines.cli.add.saving import make_config_relative, save_sources
from pipelines.cli.group import Command

user_option = click.option("--user", metavar="NAME", help="Whose ratings these are; `me` by default.")


@click.command("movielens", cls=Command)
@click.argument("source")
@click.option("--url", help="Where to download it from, if not GroupLens.")
@format_options
def add_movielens(source: str, **options: object) -> None:
    """A MovieLens zip, a directory, or a name such as ml-1m to download."""
    path = make_config_relative(source) if Path(source).exists() else source
    save_sources({"type": "movielens", "path": path, **options})


@click.command("imdb", cls=Command)
@click.argument("file")
@user_option
@format_options
def add_imdb(file: str, **options: object) -> None:
    """Your ratings, exported from IMDb. They are matched to the dataset's films."""
    save_sources({"type": "imdb", "path": make_config_relative(file), **options})


@click.command("letterboxd", cls=Command)
@click.argument("export")
@user_option
@format_options
def add_letterboxd(export: str, **options: object) -> None:
    """Letterboxd's zip, its directory, or one CSV file from it. It is matched to the dataset's films."""
    save_sources({"type": "letterboxd", "path": make_config_relative(export), **options})
