"""The options that several subcommands of `tastebud add` share."""

from collections.abc import Callable
from typing import TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., object])


def combine_options(*options: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Return a decorator that adds `options` in order."""

    def add_options(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return add_options


def convert_to_list(context: click.Context, parameter: click.Parameter, values: tuple) -> list | None:
    return list(values) or None


def _parse_weights(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict | None:
    weights = {}
    for pair in pairs:
        try:
            name, number = pair.rsplit("=", 1)
            weights[name.strip()] = float(number)
        except ValueError:
            raise click.BadParameter(f"{pair!r} is not of the form NAME=NUMBER, such as purchase=5.") from None
    return weights or None


decimal_option = click.option("--decimal", type=click.Choice(["point", "comma"]), help="If 1,234 could be either.")
date_order_option = click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="If 01/02/2024 could be either."
)
format_options = combine_options(
    click.option("--scale", type=float, nargs=2, metavar="LOW HIGH", help="The range of ratings; inferred by default."),
    click.option(
        "--unrated",
        type=float,
        multiple=True,
        callback=convert_to_list,
        metavar="VALUE",
        help="A value that means seen but not rated. Repeatable.",
    ),
    decimal_option,
    date_order_option,
)
column_options = combine_options(
    click.option("--user", metavar="COL", help="The column of users."),
    click.option("--item", metavar="COL", help="The column of items."),
    click.option("--value", metavar="COL", help="The column of ratings or counts."),
    click.option("--time", metavar="COL", help="The column of times."),
    click.option("--title", metavar="COL", help="The column of titles."),
    click.option("--track", metavar="COL", help="The column of tracks, if the items are artists."),
    click.option("--basket", metavar="COL", help="The column of order or basket ids."),
    click.option("--event", metavar="COL", help="The column of event types."),
    click.option(
        "--weight",
        "weights",
        multiple=True,
        callback=_parse_weights,
        metavar="NAME=NUMBER",
        help="The value of one event of this type. Repeat it for each type.",
    ),
    click.option("--kind", type=click.Choice(["ratings", "counts"]), help="If the value column's name does not tell."),
    click.option("--item-key", type=click.Choice(["artist", "url"]), help="Identify items as last.fm or bookmarks do."),
    click.option("--owner", metavar="NAME", help="The user of all rows, if there is no user column."),
    format_options,
)
