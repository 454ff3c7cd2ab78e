"""Exports whose columns and rating scale are known, recognized by their header."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from connectors.readers.delimited import DelimitedReader
from connectors.readers.dialect import detect_dialect
from connectors.readers.table_reader import TableReader

# A widely used last.fm exporter writes these columns and no header.
SCROBBLE_COLUMNS = ["artist", "album", "track", "time"]
_SCROBBLE_TIME = re.compile(r"\d\d? [A-Z][a-z]{2} \d{4},? \d\d:\d\d")


@dataclass(frozen=True)
class KnownExport:
    signature: tuple[str, ...] = ()  # the columns that identify the export
    columns: Mapping[str, str] = field(default_factory=dict)  # by role; these take precedence over the usual names
    scale: tuple[float, float] | None = None
    unrated: tuple[float, ...] = ()
    has_review_titles: bool = False  # whether its `title` column holds the headlines of reviews
    source_type: str | None = None  # the type of source that reads this export better

    @property
    def rating_columns(self) -> list[str]:
        return [self.columns["value"]] if self.scale and "value" in self.columns else []


KNOWN_EXPORTS = {
    "Amazon reviews until 2018": KnownExport(("reviewerID", "asin", "overall"), {"value": "overall"}, scale=(0, 5)),
    "Amazon reviews of 2023": KnownExport(("parent_asin", "user_id", "text"), has_review_titles=True),
    "Goodreads": KnownExport(
        ("Book Id", "My Rating"), {"time": "Date Read", "fallback_time": "Date Added"}, scale=(0, 5), unrated=(0,)
    ),
    "Goodreads research dataset": KnownExport(("book_id", "is_read", "rating"), scale=(0, 5), unrated=(0,)),
    "IMDb": KnownExport(("Const", "Your Rating"), scale=(0, 10), source_type="imdb"),
    # A diary has one URI per viewing, so only the name and the year identify a film.
    "Letterboxd": KnownExport(
        ("Letterboxd URI", "Name", "Year"),
        {"item": "Name", "year": "Year", "time": "Watched Date", "fallback_time": "Date"},
        scale=(0, 5),
        source_type="letterboxd",
    ),
    "Shopify orders": KnownExport(
        ("Name", "Email", "Lineitem sku"),
        {"user": "Email", "item": "Lineitem sku", "title": "Lineitem name", "basket": "Name"},
    ),
    "Spotify account data": KnownExport(("artistName", "msPlayed"), source_type="spotify"),
    "Spotify extended history": KnownExport(("master_metadata_track_name", "ms_played"), source_type="spotify"),
    "Online Retail": KnownExport(("StockCode", "Description"), {"title": "Description"}),
}


def find_known_export(reader: TableReader) -> KnownExport:
    """Return the export that `reader` holds, or an empty one."""
    matches = (export for export in KNOWN_EXPORTS.values() if all(map(reader.find_column, export.signature)))
    return next(matches, KnownExport())


def detect_scrobble_export(reader: TableReader) -> TableReader:
    """Return a reader with `SCROBBLE_COLUMNS` if the file is a headerless scrobble export, or else `reader`."""
    if not isinstance(reader, DelimitedReader) or len(reader.column_names) != len(SCROBBLE_COLUMNS):
        return reader
    dialect = replace(detect_dialect(reader.file, expects_header=False), column_names=SCROBBLE_COLUMNS)
    headerless = DelimitedReader(reader.file, dialect)
    # The first row has no time if its track was still playing.
    times = [row[-1].strip() for row in headerless.first_rows if len(row) == len(SCROBBLE_COLUMNS) and row[-1].strip()]
    return headerless if times and _SCROBBLE_TIME.fullmatch(times[0]) else reader
