"""Reads the play totals of the seed users and of their neighbours, breadth first.

Cursor: ("listener", name) -> {depth, artist_read_at, track_read_at, neighbours_read_at}. A time of 0 means never.
"""

import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from connectors.batch import MAX_FIELD_LENGTH, Batch
from connectors.crawling import Crawl
from connectors.ids import normalize_id
from connectors.music.api import HiddenUserError, ListeningApi, NotFoundError
from connectors.music.rows import RowWriter
from connectors.music.settings import CommunitySettings
from connectors.settings import Level

NEIGHBOURS_READ_AT = "neighbours_read_at"


@dataclass
class CommunityReader:
    api: ListeningApi
    crawl: Crawl
    writer: RowWriter
    settings: CommunitySettings
    max_depth: int
    neighbours_per_listener: int
    level: Level
    is_forgotten: Callable[[str], bool]

    def __post_init__(self) -> None:
        self.seeds: list[str] = []  # in the service's spelling
        self._spellings = {name.casefold(): name for name in self.crawl.list_names("listener")}
        self._totals_read_at = f"{self.level}_read_at"
        self._now = time.time()
        self._stale_before = self._now - self.settings.refresh_days * 86_400
        self._queue: list[tuple[float, int, bool, str]] = []  # read_at, depth, reads_neighbours, name

    def register_seeds(self, users: Sequence[str]) -> Iterator[Batch]:
        """Yield one step for each of `users`, which adds the user to `seeds` and to the cursor."""
        for user in users:
            if self.is_forgotten(user):
                continue
            batch = Batch()
            with self.crawl.record_failure(f"User {user}"):
                name = self._spellings.get(user.casefold()) or normalize_id(self.api.fetch_user_name(user))
                self._register_listener(batch, name, depth=0)
                if name not in self.seeds:
                    self.seeds.append(name)
            yield batch

    def iter_steps(self) -> Iterator[Batch]:
        """Yield a batch for each request: unread listeners in order of depth, then the least recently read."""
        for name in self.crawl.list_names("listener"):
            self._enqueue_listener(name)
        while self._queue:
            read_at, _, reads_neighbours, name = heapq.heappop(self._queue)
            field = NEIGHBOURS_READ_AT if reads_neighbours else self._totals_read_at
            if self.crawl.cursor["listener", name][field] != read_at:  # enqueued twice, or skipped since
                continue
            if reads_neighbours and not self._has_capacity():
                continue
            batch = self._read_listener(name, field)
            yield batch
            for entity_type, neighbour in batch.cursor:
                if entity_type == "listener" and neighbour != name:
                    self._enqueue_listener(neighbour)

    def _read_listener(self, name: str, field: str) -> Batch:
        """Read the totals or the neighbours of `name`, according to the `field` of the cursor entry that is due."""
        entry, reads_totals = self.crawl.cursor["listener", name], field != NEIGHBOURS_READ_AT
        # After a failure the request stays due, but behind all others, so that it does not block them.
        batch = Batch(cursor={("listener", name): entry | {field: self._stale_before}})
        with self.crawl.record_failure(f"Top {self.level}s of {name}" if reads_totals else f"Neighbours of {name}"):
            try:
                if reads_totals:
                    limit = self.settings.top_tracks if self.level == "track" else self.settings.top_artists
                    self.writer.add_totals(batch, name, self.level, self.api.fetch_play_totals(name, self.level, limit))
                else:
                    self._add_neighbours(batch, name, entry["depth"] + 1)
                if reads_totals or self._has_capacity():  # otherwise some neighbours may have been left out
                    batch.cursor["listener", name] = entry | {field: self._now}
            except (HiddenUserError, NotFoundError) as error:
                reason = "hidden" if isinstance(error, HiddenUserError) else "unknown"
                batch.skipped[f"{reason} listeners"] += 1
                batch.notes.append(f"Skipped the {reason} listener {name}.")
                batch.cursor["listener", name] = entry | {
                    self._totals_read_at: self._now,
                    NEIGHBOURS_READ_AT: self._now,
                }
        return batch

    def _enqueue_listener(self, name: str) -> None:
        entry = self.crawl.cursor["listener", name]
        # Neighbours count as one level deeper, so known listeners are read before more are discovered.
        for field, depth in ((self._totals_read_at, entry["depth"]), (NEIGHBOURS_READ_AT, entry["depth"] + 1)):
            if depth <= self.max_depth and entry[field] < self._stale_before:
                heapq.heappush(self._queue, (entry[field], depth, field == NEIGHBOURS_READ_AT, name))

    def _register_listener(self, batch: Batch, name: str, depth: int) -> None:
        name = self._spellings.setdefault(name.casefold(), name)
        entry = self.crawl.cursor.get(("listener", name))
        if entry is None or depth < entry["depth"]:  # the depth of their neighbours changes too
            entry = entry or {"artist_read_at": 0, "track_read_at": 0}
            batch.cursor["listener", name] = entry | {"depth": depth, NEIGHBOURS_READ_AT: 0}

    def _has_capacity(self) -> bool:
        return len(self._spellings) < self.settings.max_listeners

    def _add_neighbours(self, batch: Batch, name: str, depth: int) -> None:
        for neighbour in map(normalize_id, self.api.fetch_neighbours(name, self.neighbours_per_listener)):
            if len(neighbour) > MAX_FIELD_LENGTH or self.is_forgotten(neighbour):
                batch.skipped["forgotten or misnamed listeners"] += 1
            elif self._has_capacity() or neighbour.casefold() in self._spellings:
                self._register_listener(batch, neighbour, depth)
            else:
                batch.skipped["listeners beyond max_listeners"] += 1
