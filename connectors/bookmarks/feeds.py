"""Crawls a service's feeds: from tags to their URLs, to the users who saved those, to all that these users saved.

Cursor: `Feed` -> `FeedCursor`.
"""

import heapq
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cached_property

from connectors.batch import Batch, Cursor
from connectors.bookmarks.feed_cursor import FeedCursor
from connectors.bookmarks.feed_reader import Feed, FeedReader
from connectors.bookmarks.services import resolve_service
from connectors.bookmarks.settings import BookmarksSource
from connectors.crawling import Crawl
from connectors.http import Client
from connectors.ids import normalize_id
from connectors.redact import redact_address
from connectors.robots import RobotsPolicy

ROBOTS_NOTE = (
    "{url} disallows feeds that you did not name, so they were skipped. "
    "Add exports or named feeds instead, or set obey_robots = false if the server is your own."
)


class FeedCrawler:
    """The seeds are the feeds that the config names. All others are discovered, and subject to robots.txt."""

    def __init__(self, source: BookmarksSource, cursor: Cursor, is_forgotten: Callable[[str], bool]) -> None:
        self._source, self._service = source, resolve_service(source)
        self._client = Client(source.requests_per_second)
        self._crawl = Crawl(self._client, cursor, source.calls_per_run)
        self._reader = FeedReader(source, self._service, self._client, is_forgotten)
        self._seeds = [Feed("feed", "")] if source.url else [Feed("tag", tag) for tag in source.tags]
        if source.service and source.user and not is_forgotten(source.user):
            self._seeds.insert(0, Feed("user", normalize_id(source.user)))
        self._known_names = {entity_type: set(self._crawl.list_names(entity_type)) for entity_type in ("url", "user")}
        self._queues: dict[str, list[tuple[float, Feed]]] = {"seed": [], "url": [], "user": []}

    def crawl_batches(self) -> Iterator[Batch]:
        return self._crawl.run_steps(self._source.name, self._iter_steps())

    def _iter_steps(self) -> Iterator[Batch]:
        """Alternate between seeds, URLs and users. Within each, the least recently read feed comes first."""
        known_feeds = (Feed(entity_type, name) for entity_type, names in self._known_names.items() for name in names)
        for feed in {*self._seeds, *known_feeds}:
            self._enqueue_feed(feed)
        has_reported_robots = False
        while any(self._queues.values()):
            for queue in filter(None, self._queues.values()):
                _, feed = heapq.heappop(queue)
                if feed in self._seeds or not self._source.obey_robots or self._is_allowed(feed):
                    yield from self._read_feed(feed)
                elif self._robots and not has_reported_robots:
                    has_reported_robots = True
                    yield Batch(notes=[ROBOTS_NOTE.format(url=redact_address(self._robots.url))])
        with self._crawl.record_failure("Feed"):
            self._reader.require_service_up()

    @cached_property
    def _robots(self) -> RobotsPolicy | None:
        """None if robots.txt could not be fetched, which fails the source after its seeds are read."""
        with self._crawl.record_failure("robots.txt"):
            return RobotsPolicy(self._client, self._service.base_url)
        return None

    def _is_allowed(self, feed: Feed) -> bool:
        url = self._service.format_feed_url(*feed, self._get_cursor(feed).next_page)
        return self._robots is not None and self._robots.can_fetch(url)

    def _read_feed(self, feed: Feed) -> Iterator[Batch]:
        cursor, is_seed = self._get_cursor(feed), feed in self._seeds
        # After a failure the feed moves to the back of its queue, so that it does not block the others.
        batch, has_next_page = Batch(cursor={feed: asdict(replace(cursor, read_at=time.time()))}), False
        is_unshared = self._crawl.cursor.get(feed, {}).get("settings", {}).get("shared") and not self._source.shared
        if is_unshared:
            batch.cursor = {}  # the change of setting stays pending
        with self._crawl.record_failure(f"{feed.entity_type.capitalize()} {feed.name}".strip()):
            batch = self._reader.read_page(feed, cursor, is_seed=is_seed)
            has_next_page = batch.cursor[feed]["next_page"] > 1
            self._register_linked_feeds(batch, follows_users=feed.entity_type != "user", follows_urls=is_seed)
            if is_unshared:  # rows that have left the feed would otherwise stay public
                batch.replaced_users += batch.bookmarks["user_id"].unique().to_pylist()
        yield batch
        for key in batch.cursor:
            if key != feed or has_next_page:
                self._enqueue_feed(Feed(*key))

    def _get_cursor(self, feed: Feed) -> FeedCursor:
        cursor = FeedCursor(**self._crawl.cursor.get(feed, {}))
        settings = self._source.model_dump(include={"include_private", "shared", "pages_per_feed", "max_feeds"})
        settings["is_seed"] = feed in self._seeds
        return cursor if cursor.settings == settings else FeedCursor(settings=settings)

    def _enqueue_feed(self, feed: Feed) -> None:
        if feed.entity_type in self._service.templates:
            queue = self._queues["seed" if feed in self._seeds else feed.entity_type]
            heapq.heappush(queue, (self._get_cursor(feed).read_at, feed))

    def _register_linked_feeds(self, batch: Batch, *, follows_users: bool, follows_urls: bool) -> None:
        for row in batch.bookmarks.select(["user_id", "url", "is_private"]).to_pylist():
            if follows_users:
                self._register_feed(batch, Feed("user", row["user_id"]))
            if follows_urls and not row["is_private"]:
                self._register_feed(batch, Feed("url", row["url"]))

    def _register_feed(self, batch: Batch, feed: Feed) -> None:
        names = self._known_names[feed.entity_type]
        if feed.entity_type not in self._service.templates or feed.name in names or feed in self._seeds:
            return
        if len(names) < self._source.max_feeds:
            names.add(feed.name)
            batch.cursor[feed] = {"read_at": 0}
        else:
            batch.skipped[f"{feed.entity_type} feeds beyond max_feeds"] += 1
