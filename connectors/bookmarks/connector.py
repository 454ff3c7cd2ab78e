"""The connector of a `bookmarks` source that reads a feed or a service."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from connectors.batch import Batch, Cursor
from connectors.bookmarks.feeds import FeedCrawler
from connectors.bookmarks.pinboard import read_account
from connectors.bookmarks.services import resolve_service
from connectors.bookmarks.settings import BookmarksSource
from connectors.settings import Kind, Level


@dataclass(frozen=True)
class BookmarkCrawlConnector:
    source: BookmarksSource

    def inspect_source(self) -> Kind:
        resolve_service(self.source)
        return "counts"

    def crawl_batches(self, cursor: Cursor, is_forgotten: Callable[[str], bool], level: Level) -> Iterator[Batch]:
        if self.source.service == "pinboard-api":
            return read_account(self.source, cursor, is_forgotten)
        return FeedCrawler(self.source, cursor, is_forgotten).crawl_batches()
