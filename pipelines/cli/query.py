"""The commands that query a published dataset."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipelines.cli.group import Command, format_option, load_current_config
from pipelines.common.terminal import print_message

if TYPE_CHECKING:
    from pipelines.common.sql import Connection
    from pipelines.services.results import QueryResult, Row

ROW_COUNT = click.IntRange(1, 10**9)
neighbour_count_option = click.option("-n", type=ROW_COUNT, default=20, show_default=True, help="The number of rows.")


def print_result(connection: "Connection", result: "QueryResult[Row]", heading: str, output_format: str) -> None:
    """Print the rows to stdout. The matched items, after `heading`, and the notes go to stderr."""
    from pipelines.cli.output import print_rows

    if result.matches:
        print_message(f"{heading} {'; '.join(f'{item.title} (id {item.item_id})' for item in result.matches)}:")
    relation = result.relation
    shows_ratings = output_format == "table" and "predicted_rating" in relation.columns
    if shows_ratings and not len(relation.filter("predicted_rating IS NOT NULL")):  # a dataset of counts
        relation = relation.project(*(name for name in relation.columns if name != "predicted_rating"))
    print_rows(connection, relation, output_format)
    for note in result.notes:
        print_message(note)


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("user", required=False)
@click.option("--like", "likes", multiple=True, metavar="ITEM[=RATING]", help="For a new user: an id, link or title.")
@click.option("-n", type=ROW_COUNT, help="The number of rows; top_n by default.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only items with this tag. Repeatable.")
@click.option("--filter", "filters", multiple=True, metavar="FILTER", help="Such as 'year>=1990'. Repeatable.")
@format_option
def recommend(
    name: str,
    user: str | None,
    likes: tuple[str, ...],
    n: int | None,
    tags: tuple[str, ...],
    filters: tuple[str, ...],
    output_format: str,
) -> None:
    """Show the recommendations for a user, or for a new user who likes some items."""
    if (user is None) != bool(likes):
        raise click.UsageError("Give either a USER or --like ITEM.")
    from pipelines.services.query import open_connection
    from pipelines.services.recommend import ListOptions, recommend_for_names, recommend_to_user

    dataset, options = load_current_config().get_dataset(name), ListOptions(n, tags, filters)
    with open_connection(dataset) as connection:
        if user is None:
            result = recommend_for_names(connection, likes, options)
        else:
            result = recommend_to_user(connection, dataset, user, options)
        print_result(connection, result, "Based on", output_format)


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.option("--item", metavar="ITEM", help="An id, link or title.")
@click.option("--user", metavar="USER", help="A user id.")
@neighbour_count_option
@format_option
def similar(name: str, item: str | None, user: str | None, n: int, output_format: str) -> None:
    """Show the nearest neighbours of an item or a user."""
    if (item is None) == (user is None):
        raise click.UsageError("Give either --item or --user.")
    from pipelines.services.neighbours import find_similar_items, find_similar_users
    from pipelines.services.query import open_connection

    with open_connection(load_current_config().get_dataset(name)) as connection:
        if item is None:
            print_result(connection, find_similar_users(connection, user or "", n), "", output_format)
        else:
            print_result(connection, find_similar_items(connection, item, n), "Nearest to", output_format)


@click.command("bought-together", cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("item")
@neighbour_count_option
@format_option
def bought_together(name: str, item: str, n: int, output_format: str) -> None:
    """Show the items that share baskets with an item."""
    from pipelines.services.neighbours import find_bought_together
    from pipelines.services.query import open_connection

    with open_connection(load_current_config().get_dataset(name)) as connection:
        print_result(connection, find_bought_together(connection, item, n), "Bought with", output_format)


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("user")
@click.argument("item")
@click.option("--undo", is_flag=True, help="Allow the item again.")
def dismiss(name: str, user: str, item: str, undo: bool) -> None:
    """Stop recommending an item to one user."""
    from pipelines.services.dismiss import dismiss_item
    from pipelines.services.query import open_connection

    dataset = load_current_config().get_dataset(name)
    with open_connection(dataset) as connection:
        dismissal = dismiss_item(connection, dataset, user, item, undo)
    action = "Restored" if undo else "Dismissed"
    print_message(f"{action} {dismissal.title} (id {dismissal.item_id}) for {dismissal.user_id}.")


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("query")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .json or .parquet file.")
@format_option
def sql(name: str, query: str, output: Path | None, output_format: str) -> None:
    """Run a read-only SQL query on a dataset."""
    from pipelines.cli.output import export_rows, print_rows
    from pipelines.services.query import open_connection, run_query

    with open_connection(load_current_config().get_dataset(name)) as connection:
        relation = run_query(connection, query)
        if output:
            export_rows(connection, relation, output)
        else:
            print_rows(connection, relation, output_format)


COMMANDS = (recommend, similar, bought_together, dismiss, sql)
