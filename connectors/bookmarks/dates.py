"""The dates of a bookmark document. An unreadable one is counted, and does not fail the document."""

from collections.abc import Sequence

import pyarrow as pa

from connectors.bookmarks.rows import Bookmark, Document
from connectors.readers.cells import InvalidValueError
from connectors.readers.times import parse_times


def build_document(bookmarks: list[Bookmark], dates: Sequence[str], owner: str = "") -> Document:
    """Return a document of `bookmarks`, each with `saved_at` parsed from the corresponding text in `dates`."""
    try:
        times = parse_times(pa.array(dates, pa.string()), is_strict=False)
    except InvalidValueError as error:
        raise ValueError(f"the date {error}".partition(". ")[0]) from None
    unreadable_count = times.null_count - sum(not text.strip() for text in dates)
    assign_times(bookmarks, times)
    return Document(bookmarks, owner, unreadable_count)


def assign_times(bookmarks: list[Bookmark], times: pa.Array) -> None:
    """Set `saved_at` from the timestamps `times`. Exports write 0 for an unknown time."""
    for bookmark, microseconds in zip(bookmarks, times.cast(pa.int64()).to_pylist(), strict=True):
        bookmark.saved_at = microseconds // 1_000_000 if microseconds and microseconds > 0 else None
