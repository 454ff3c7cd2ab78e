"""Notes for the run's summary about input that is valid, but may not be what the user meant."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import pyarrow.compute as pc

from connectors.readers.cells import format_names, format_value
from connectors.readers.rows import Rows
from connectors.table import column_names as names
from connectors.table.columns import Columns
from connectors.table.known_exports import find_known_export
from connectors.table.settings import ColumnSettings

_TIME_LIKE_NAME = re.compile(r"(?i:date|timestamp)|(?<![a-z])time|Time|_at$|[a-z]At$")


def iter_notes(settings: ColumnSettings, columns: Columns, rows: Rows) -> Iterator[tuple[str, str]]:
    """Yield (topic, note) pairs about the parsed `rows`."""
    if source_type := find_known_export(rows.reader).source_type:
        benefit = "skips short plays" if source_type == "spotify" else "matches its films to those of MovieLens"
        yield "source type", f"{rows.reader.name} can also be added with the type `{source_type}`, which {benefit}."
    yield from _check_unused_columns(columns, rows)
    if not (columns.user or settings.owner):
        owner = rows["user_id"][0].as_py()
        yield (
            "owner",
            f"The rows of {rows.reader.name} belong to the user {owner}. For another name, pass --owner NAME.",
        )
    # Durations and years are read as times in 1970, and most two-digit years that come first as times in the future.
    latest = pc.max(rows["occurred_at"]).as_py() if columns.time else None
    if latest and (latest.year <= 1970 or latest.replace(tzinfo=UTC) > datetime.now(UTC) + timedelta(days=2)):
        yield (
            "implausible time",
            f"The latest time in column {format_value(str(columns.time))} of {rows.reader.name} is read as "
            f"{latest:%Y-%m-%d}. If that is wrong, write times like 2024-01-31 13:05, or pass another --time column.",
        )


def _check_unused_columns(columns: Columns, rows: Rows) -> Iterator[tuple[str, str]]:
    source = rows.reader.name
    used = (columns.user, columns.item, columns.value, columns.time, columns.title, columns.track, columns.basket)
    unused = [name for name in rows.reader.column_names if name and name not in (*used, columns.year)]
    event_columns = [name for name in unused if names.is_named(rows.reader.get_relative_name(name), names.EVENTS)]
    if event_columns and not columns.event:
        yield (
            "event",
            f"Column {format_value(event_columns[0])} of {source} seems to hold event types, which all count alike. "
            "To weight them, pass --event COLUMN and --weight NAME=NUMBER (`event` and `weights` in the config).",
        )
    elif unused and not (columns.value or columns.event or columns.has_plays):
        yield (
            "value",
            f"Each row of {source} counts as 1. If one of its other columns ({format_names(unused)}) "
            "holds ratings or counts, pass --value COLUMN (`value` in the config).",
        )
    if not columns.time and (time_columns := list(filter(_TIME_LIKE_NAME.search, unused))):
        yield (
            "time",
            f"The rows of {source} have no time. If one of its columns ({format_names(time_columns)}) "
            "holds it, pass --time COLUMN (`time` in the config).",
        )
