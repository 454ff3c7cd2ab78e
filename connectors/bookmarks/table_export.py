"""Bookmarks as a table with a `url` column: the CSV of Pocket, Raindrop and Instapaper."""

import pyarrow as pa
import pyarrow.compute as pc

from connectors.bookmarks.categories import is_user_category
from connectors.bookmarks.dates import assign_times
from connectors.bookmarks.posts import get_privacy_flag
from connectors.bookmarks.rows import Bookmark, Document
from connectors.errors import SourceError
from connectors.readers.cells import format_names
from connectors.readers.file import InputFile
from connectors.readers.formats import open_table
from connectors.readers.table_reader import Field, ReadHints
from connectors.readers.times import create_time_field
from connectors.table.tags import parse_tags

URL_NAMES = ("url", "href", "link")
TIME_NAMES = ("time_added", "created", "created_at", "timestamp", "time", "date")
TEXT_NAMES = ("title", "folder", "private", "shared")


def read_table(file: InputFile, date_order: str | None) -> Document:
    """Read `file` as a table of one user's bookmarks. Raise SourceError if it is not one."""
    reader = open_table(file, ReadHints(usual_names=(*URL_NAMES, *TIME_NAMES, *TEXT_NAMES, "tags")))
    if not (url_column := reader.find_column(*URL_NAMES)):
        raise SourceError(
            f"{file} could not be read as bookmarks: it has no url column, only {format_names(reader.column_names)}."
        )
    if user_column := reader.find_column("user", "user_id", "username"):
        raise SourceError(
            f"{file} has a column of users, {user_column!r}. Add it as a table, with --item-key url, if it is public."
        )
    table = reader.require_rows().read_columns(
        url=Field(url_column, _convert_to_text),
        tags=Field(reader.find_column("tags", "labels"), _parse_trimmed_tags),
        saved_at=create_time_field(reader.find_column(*TIME_NAMES), date_order),
        **{name: Field(reader.find_column(name), _convert_to_text) for name in TEXT_NAMES},
    )
    rows = table.select([name for name in table.column_names if name != "saved_at"]).to_pylist()
    # Raindrop writes a nested folder as its path. Instapaper's folders are flat, and may contain a slash.
    has_nested_categories = reader.find_column("selection") is None
    bookmarks = []
    for row in rows:
        path = row.get("folder") or ""
        categories = filter(is_user_category, path.split("/") if has_nested_categories else [path])
        tags = [*(row.get("tags") or []), *categories]
        bookmarks.append(Bookmark(row["url"] or "", row.get("title") or "", tags, is_private=get_privacy_flag(row)))
    if "saved_at" in table.column_names:
        assign_times(bookmarks, table["saved_at"])
    return Document(bookmarks, state=reader.get_state())


def _convert_to_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.string())


def _parse_trimmed_tags(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return parse_tags(pc.utf8_trim_whitespace(_convert_to_text(column)))
