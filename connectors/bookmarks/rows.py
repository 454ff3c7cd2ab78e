"""Converts the bookmarks of a document to the rows of a batch."""

from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from connectors.batch import BOOKMARKS, MAX_FIELD_LENGTH, PRIVACY_FLAGS, Batch, PartitionState, build_table
from connectors.ids import normalize_id
from connectors.keys import normalize_url
from connectors.redact import strip_credentials

UNREADABLE_DATE = "an unreadable date (the bookmark is kept)"


@dataclass(slots=True)
class Bookmark:
    url: str
    title: str
    tags: list[str]
    saved_at: int | None = None  # Unix seconds
    is_private: bool | None = None  # None if the document does not say
    user: str = ""  # empty if the document does not say


@dataclass
class Document:
    bookmarks: list[Bookmark] = field(default_factory=list)
    owner: str = ""  # of the bookmarks that name no user
    unreadable_date_count: int = 0
    state: PartitionState = field(default_factory=dict)  # of a table, to detect its truncation later


class _Row(NamedTuple):
    url: str
    title: str | None
    tags: list[str]
    saved_at: int | None
    is_private: bool


def build_batch(document: Document, *, include_private: bool, is_shared: bool) -> Batch:
    """Return one row for each user and page in `document`, and a privacy flag wherever the document states one.

    Args:
        include_private: Whether to keep the bookmarks that are marked private. Their flags are always returned.
        is_shared: Whether unmarked bookmarks are public.
    """
    batch = Batch(state=document.state)
    rows: dict[tuple[str, str], _Row] = {}
    flags: dict[tuple[str, str], bool] = {}
    for bookmark in document.bookmarks:
        user, url = normalize_id(bookmark.user or document.owner), bookmark.url.strip()
        item_id = normalize_url(url) if len(url) <= MAX_FIELD_LENGTH else None
        if item_id and user and bookmark.is_private is not None:
            flags[user, item_id] = flags.get((user, item_id), True) and bookmark.is_private
        if bookmark.is_private and not include_private:
            batch.skipped["private"] += 1
        elif max(map(len, (user, url, bookmark.title, *bookmark.tags))) > MAX_FIELD_LENGTH:
            batch.skipped[f"a field over {MAX_FIELD_LENGTH:,} characters"] += 1
        elif not item_id:
            batch.skipped["not an http(s) link"] += 1
        elif not user:
            batch.skipped["no user named"] += 1
        else:
            row = _build_row(bookmark, is_shared)
            if earlier := rows.get((user, item_id)):
                batch.skipped["saved twice"] += 1
                row = _merge_rows(earlier, row)
            rows[user, item_id] = row
    if document.unreadable_date_count:
        batch.skipped[UNREADABLE_DATE] = document.unreadable_date_count
    batch.bookmarks = build_table([(*key, *row) for key, row in rows.items()], BOOKMARKS)
    batch.privacy_flags = build_table([(*key, flag) for key, flag in flags.items()], PRIVACY_FLAGS)
    return batch


def _build_row(bookmark: Bookmark, is_shared: bool) -> _Row:
    # A browser titles an untitled page with its URL, including any token.
    title = " ".join(strip_credentials(word) if "/" in word else word for word in bookmark.title.split())
    tags = (normalize("NFC", tag.strip().lower()) for tag in bookmark.tags)
    return _Row(
        url=strip_credentials(bookmark.url.strip()),
        title=normalize("NFC", title) or None,
        tags=list(dict.fromkeys(tag for tag in tags if tag and not tag.startswith("."))),  # Pinboard's private tags
        saved_at=bookmark.saved_at and bookmark.saved_at * 1_000_000,
        is_private=not is_shared if bookmark.is_private is None else bookmark.is_private,
    )


def _merge_rows(first: _Row, second: _Row) -> _Row:
    if first.is_private != second.is_private:  # no text of the private row may appear in the public one
        return second if first.is_private else first
    return first._replace(
        title=first.title or second.title,
        tags=list(dict.fromkeys(first.tags + second.tags)),
        saved_at=first.saved_at or second.saved_at,
    )
