"""Reads a seed user's plays, newest first.

Cursor entity types, each by user:
    checked_at: when the last search for new plays started, in Unix seconds.
    backlog_window: the unread `Window` of the plays before the first run.
    recent_window: the unread `Window` of the plays since the previous run.
    gaps: the `Window` of each page that came incomplete, with its count of failed retries.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from connectors.batch import Batch
from connectors.crawling import Crawl, schedule_round_robin
from connectors.music.api import HiddenUserError, ListeningApi, PlayPage, Window
from connectors.music.rows import RowWriter

MAX_SUBMISSION_DELAY = 14 * 86_400  # seconds; last.fm accepts a play this long after it happened
MAX_GAP_RETRIES = 5  # one in each run


@dataclass(frozen=True)
class HistoryReader:
    api: ListeningApi
    crawl: Crawl
    writer: RowWriter
    user: str

    def iter_steps(self) -> Iterator[Batch]:
        """Yield a batch for each page, alternating between new plays and the backlog."""
        now = int(time.time()) + 1
        if ("checked_at", self.user) in self.crawl.cursor:
            gaps = self.crawl.cursor.get(("gaps", self.user), [])
            yield from schedule_round_robin([self._read_recent(now), self._read_window("backlog_window")])
            yield from map(self._retry_gap, gaps)
        else:
            backlog = Window(0, now)._asdict()
            yield Batch(cursor={("checked_at", self.user): now, ("backlog_window", self.user): backlog})
            yield from self._read_window("backlog_window")

    def _read_recent(self, now: int) -> Iterator[Batch]:
        yield from self._read_window("recent_window")  # what an earlier run left unread
        if ("recent_window", self.user) not in self.crawl.cursor:
            window = Window(self.crawl.cursor["checked_at", self.user] - MAX_SUBMISSION_DELAY, now)
            yield Batch(cursor={("checked_at", self.user): now, ("recent_window", self.user): window._asdict()})
            yield from self._read_window("recent_window")

    def _read_window(self, entity_type: str) -> Iterator[Batch]:
        key = entity_type, self.user
        if key not in self.crawl.cursor:
            return
        pages = self.api.iter_play_pages(self.user, Window(**self.crawl.cursor[key]))
        while key in self.crawl.cursor:
            batch = Batch()
            if not (page := self._add_next_page(batch, pages)):
                yield batch
                return
            batch.cursor[key] = page.remaining._asdict() if page.remaining else None
            if page.is_incomplete:
                self._record_gap(batch, page)
            yield batch

    def _add_next_page(self, batch: Batch, pages: Iterator[PlayPage]) -> PlayPage | None:
        """Add the plays of the next of `pages` to `batch`. Return None if it could not be fetched."""
        page = None
        with self.crawl.record_failure(f"Plays of {self.user}"):
            try:
                page = next(pages)
                self.writer.add_plays(batch, self.user, page.plays)
            except HiddenUserError:
                batch.skipped["hidden histories"] += 1
                batch.notes.append(f"Skipped the plays of {self.user}, who hides their recent listening.")
        return page

    def _record_gap(self, batch: Batch, page: PlayPage) -> None:
        gap = {"window": page.window._asdict(), "retry_count": 0}
        batch.cursor["gaps", self.user] = [*self.crawl.cursor.get(("gaps", self.user), []), gap]
        newest = max((play.played_at for play in page.plays), default=page.window.end)
        batch.skipped["incomplete pages of plays"] += 1
        batch.notes.append(
            f"Some plays of {self.user} up to {datetime.fromtimestamp(newest, UTC):%Y-%m-%d} are missing from the "
            f"service's response. The next {MAX_GAP_RETRIES} runs request them again."
        )

    def _retry_gap(self, gap: dict) -> Batch:
        batch = Batch()
        if page := self._add_next_page(batch, self.api.iter_play_pages(self.user, Window(**gap["window"]))):
            gaps = [other for other in self.crawl.cursor.get(("gaps", self.user), []) if other is not gap]
            if page.is_incomplete and gap["retry_count"] + 1 < MAX_GAP_RETRIES:
                gaps.append(gap | {"retry_count": gap["retry_count"] + 1})
            batch.cursor["gaps", self.user] = gaps or None
        return batch
