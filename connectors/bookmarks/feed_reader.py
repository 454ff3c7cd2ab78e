"""Reads one page of a feed into a batch."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from connectors.batch import PRIVACY_FLAGS, Batch
from connectors.bookmarks.documents import parse_document
from connectors.bookmarks.feed_cursor import FeedCursor
from connectors.bookmarks.rows import Document, build_batch
from connectors.bookmarks.services import Service
from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError, TemporaryError
from connectors.http import Client, Response, call_with_retries
from connectors.ids import normalize_id
from connectors.redact import has_secret

GONE_STATUSES = (403, 404, 410)


class Feed(NamedTuple):
    """The key of a feed's cursor entry. A source with a single feed has the key ("feed", "")."""

    entity_type: str
    name: str


@dataclass
class FeedReader:
    source: BookmarksSource
    service: Service
    client: Client
    is_forgotten: Callable[[str], bool]

    def __post_init__(self) -> None:
        self._is_service_up = False
        self._gone_responses: dict[str, Response] = {}  # by feed name

    def read_page(self, feed: Feed, cursor: FeedCursor, *, is_seed: bool) -> Batch:
        """Return the rows of `cursor.next_page`, with the feed's new cursor entry."""
        # A named feed that has never been read is more likely misspelled than gone.
        may_be_gone = not is_seed or cursor.next_page > 1 or (feed.entity_type != "tag" and cursor.has_had_rows)
        response, document = call_with_retries(lambda: self._fetch_document(feed, cursor, may_be_gone))
        may_have_next_page = (
            "{page}" in self.service.templates[feed.entity_type]
            and len(document.bookmarks) >= self.service.page_size
            and cursor.next_page < self.source.pages_per_feed
        )
        next_cursor = cursor.advance_page(response, document.bookmarks, may_have_next_page=may_have_next_page)
        batch = self._convert_document(feed, response, document)
        is_gone = cursor.next_page == 1 and response.status in GONE_STATUSES
        if feed.entity_type == "feed":
            # With no other feed to compare with, the error may be temporary. So the rows are hidden, not deleted.
            batch.privacy_flags = pa.concat_tables([batch.privacy_flags, _create_source_flag(is_private=is_gone)])
        if is_gone and feed.entity_type in ("user", "feed"):
            self._gone_responses[feed.name] = response
            next_cursor = next_cursor.reset_progress()
        elif cursor.next_page == 1 and feed.entity_type == "tag" and response.status != 304 and not document.bookmarks:
            batch.notes.append(f"The service shows no bookmarks tagged {feed.name}.")
        batch.cursor[feed] = asdict(next_cursor)
        # A service that refuses every request, as after a move or a block, must not delete anyone's rows.
        self._is_service_up |= response.status not in GONE_STATUSES
        if self._is_service_up:
            self._delete_gone_users(batch)
        return batch

    def require_service_up(self) -> None:
        """Raise SourceError if a feed was gone and no other feed was served."""
        for response in self._gone_responses.values():
            response.raise_for_status()

    def _delete_gone_users(self, batch: Batch) -> None:
        for user in self._gone_responses:
            batch.replaced_users.append(user)
            batch.skipped["hidden or unknown users"] += 1
            batch.notes.append(f"Skipped the hidden or unknown user {user}.")
        self._gone_responses.clear()

    def _fetch_document(self, feed: Feed, cursor: FeedCursor, may_be_gone: bool) -> tuple[Response, Document]:
        url = self.service.format_feed_url(*feed, cursor.next_page)
        response = self.client.send_request(url, headers=cursor.conditional_headers if cursor.next_page == 1 else None)
        if response.status == 304 or (response.status in GONE_STATUSES and may_be_gone):
            return response, Document()
        response.raise_for_status()
        try:
            return response, parse_document(response.body, response.url)
        except SourceError as error:  # an error page or a truncated body may not recur
            raise TemporaryError(str(error)) from None

    def _convert_document(self, feed: Feed, response: Response, document: Document) -> Batch:
        owner = document.owner
        if feed.entity_type == "user":
            owner = feed.name
        elif feed.entity_type == "feed":
            owner = self.source.user or owner
            if not owner and document.bookmarks and not any(bookmark.user for bookmark in document.bookmarks):
                raise SourceError(f"{response.url} does not say whose bookmarks these are. Name them with --user.")
        # A feed whose address holds a secret includes private bookmarks, unmarked.
        is_public = not has_secret(self.service.base_url + self.service.templates[feed.entity_type])
        bookmarks = [
            replace(bookmark, is_private=False) if is_public and bookmark.is_private is None else bookmark
            for bookmark in document.bookmarks
            if not self.is_forgotten(normalize_id(bookmark.user or owner))
        ]
        document = replace(document, bookmarks=bookmarks, owner=owner)
        return build_batch(document, include_private=self.source.include_private, is_shared=self.source.shared)


def _create_source_flag(*, is_private: bool) -> pa.Table:
    """Return the flag with empty ids, which applies to every row of its own source."""
    return pa.Table.from_pylist([{"user_id": "", "item_id": "", "is_private": is_private}], PRIVACY_FLAGS)
