"""Detects listens that a user has imported into the part of their history that is not read again.

Cursor: ("old_listens", user) -> {before, count}, the number of listens before a time in Unix seconds.
"""

import time

from connectors.batch import Batch
from connectors.crawling import Crawl
from connectors.listenbrainz.api import ListenBrainzApi
from connectors.music.api import Window
from connectors.music.history import MAX_SUBMISSION_DELAY


def detect_import(api: ListenBrainzApi, crawl: Crawl, user: str) -> Batch:
    """Return the cursor entries that restart the backlog of `user`, if their count of old listens has grown."""
    batch, now = Batch(), int(time.time()) + 1
    cutoff = now - MAX_SUBMISSION_DELAY
    previous = crawl.cursor.get(("old_listens", user), {"before": cutoff, "count": None})
    with crawl.record_failure(f"Listen count of {user}"):
        if (total := api.fetch_listen_count(user)) is None:
            return batch
        pages = api.iter_play_pages(user, Window(min(previous["before"], cutoff), now))
        recent_plays = {play for page in pages for play in page.plays}

        def count_listens_before(boundary: int) -> int:
            return total - sum(play.played_at >= boundary for play in recent_plays)

        batch.cursor["old_listens", user] = {"before": cutoff, "count": count_listens_before(cutoff)}
        if previous["count"] is not None and count_listens_before(previous["before"]) > previous["count"]:
            batch.cursor["backlog_window", user] = Window(0, now)._asdict()
    return batch
