"""The progress through one feed: the value of a cursor entry."""

import time
from dataclasses import dataclass, field, replace

from connectors.bookmarks.rows import Bookmark
from connectors.http import Response

_REQUEST_HEADER_BY_VALIDATOR = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_EARLIEST_TIME = 1  # before any bookmark, but distinct from the 0 of a feed that has had no rows


@dataclass(frozen=True)
class FeedCursor:
    read_at: float = 0  # when the feed was last read to its end, or last failed
    next_page: int = 1
    newest_saved_at: int = 0
    previous_newest_saved_at: int = 0  # as of the previous read; paging stops there
    conditional_headers: dict[str, str] = field(default_factory=dict)
    settings: dict[str, int] = field(default_factory=dict)  # under other settings, the feed is read from the start

    @property
    def has_had_rows(self) -> bool:
        return self.newest_saved_at > 0

    def reset_progress(self) -> "FeedCursor":
        """Return a cursor from which the feed is read in full."""
        return replace(self, newest_saved_at=min(self.newest_saved_at, _EARLIEST_TIME), conditional_headers={})

    def advance_page(self, response: Response, bookmarks: list[Bookmark], *, may_have_next_page: bool) -> "FeedCursor":
        """Return the cursor after the page in `response`. Paging stops at a bookmark that was read before."""
        cursor, times = self, [bookmark.saved_at for bookmark in bookmarks if bookmark.saved_at]
        if self.next_page == 1 and bookmarks:
            headers = {
                request_header: response.headers[validator]
                for validator, request_header in _REQUEST_HEADER_BY_VALIDATOR.items()
                if validator in response.headers
            }
            cursor = replace(
                self,
                conditional_headers=headers,
                newest_saved_at=max(times, default=_EARLIEST_TIME),
                previous_newest_saved_at=self.newest_saved_at,
            )
        if may_have_next_page and all(saved_at > cursor.previous_newest_saved_at for saved_at in times):
            return replace(cursor, next_page=cursor.next_page + 1)
        return replace(cursor, next_page=1, read_at=time.time())
