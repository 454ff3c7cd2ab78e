"""The table and sql sources of `tastebud add`."""

import click

from pipelines.cli.add.options import column_options, convert_to_list
from pipelines.cli.add.saving import make_config_relative, save_sources
from pipelines.cli.group import Command


@click.command("table", cls=Command)
@click.argument("paths", nargs=-1, required=True, metavar="FILE|DIRECTORY|'GLOB'")
@click.option("--items", metavar="FILE", help="A second file: ids with titles, links, tags or attributes.")
@column_options
@click.option("--sheet", "sheets", multiple=True, callback=convert_to_list, metavar="NAME", help="A sheet to read.")
@click.option("--wide", is_flag=True, help="The table has a row for each user and a column for each item.")
def add_table(paths: tuple[str, ...], items: str | None, **options: object) -> None:
    """Interactions in CSV, TSV, Parquet, JSON or xlsx files. Usual column names need no option."""
    if len(paths) > 1:
        raise click.UsageError("Give one path. Quote a glob, so that files added later are read too: 'events/*.csv'.")
    path = make_config_relative(paths[0])
    save_sources({"type": "table", "path": path, "items": items and make_config_relative(items), **options})


@click.command("sql", cls=Command)
@click.option("--url-env", required=True, metavar="NAME", help="The environment variable with the database's URL.")
@click.option("--query", required=True, metavar="SQL", help="Selects the interactions.")
@click.option("--items-query", metavar="SQL", help="Selects item ids with titles, links, tags or attributes.")
@column_options
def add_sql(**options: object) -> None:
    """A read-only query on PostgreSQL, SQLite or DuckDB. Usual column names need no option."""
    save_sources({"type": "sql", **options})
