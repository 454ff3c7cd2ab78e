"""Converts a listening service's plays and totals to the tables of a batch.

Cursor: ("artist", item id) -> true, or {name, listener_count} while the artist's tags are still to be fetched.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from connectors.batch import ITEMS, MAX_FIELD_LENGTH, PLAY_TOTALS, PLAYS, TRACK_TOTALS, Batch, build_table
from connectors.crawling import Crawl
from connectors.keys import normalize_artist
from connectors.music.api import ListeningApi, Play, PlayTotal
from connectors.music.skip_reasons import NAME_TOO_LONG, NO_ARTIST
from connectors.settings import Level

Row = TypeVar("Row", Play, PlayTotal)


@dataclass(frozen=True)
class RowWriter:
    """Adds rows to a batch, with an item for each of their artists. Unusable rows are counted in `skipped`."""

    api: ListeningApi
    crawl: Crawl
    queues_tags: bool = False  # whether to list each new artist in the cursor

    def add_plays(self, batch: Batch, user: str, plays: Sequence[Play]) -> None:
        keyed_plays = self._add_artists(batch, plays)
        rows = [(user, item_id, play.track, play.played_at * 1_000_000) for item_id, play in keyed_plays]
        batch.plays = build_table(rows, PLAYS)

    def add_totals(self, batch: Batch, user: str, level: Level, totals: Sequence[PlayTotal]) -> None:
        play_counts = Counter[tuple[str, str]]()  # two spellings of one artist are summed
        for item_id, total in self._add_artists(batch, totals):
            play_counts[item_id, total.track] += total.play_count
        rows = [
            {"user_id": user, "item_id": item_id, "track": track, "plays": play_count}
            for (item_id, track), play_count in play_counts.items()
            if play_count
        ]
        if level == "track":
            batch.track_totals = pa.Table.from_pylist(rows, TRACK_TOTALS)
        else:
            batch.play_totals = pa.Table.from_pylist(rows, PLAY_TOTALS)

    def _add_artists(self, batch: Batch, rows: Sequence[Row]) -> list[tuple[str, Row]]:
        """Return the usable `rows`, each with its artist's item id."""
        keyed_rows, items = [], {}
        for row in rows:
            if max(len(row.artist), len(row.track)) > MAX_FIELD_LENGTH:
                batch.skipped[NAME_TOO_LONG] += 1
                continue
            if not (item_id := normalize_artist(row.artist)):
                batch.skipped[NO_ARTIST] += 1
                continue
            keyed_rows.append((item_id, row))
            if item_id in items:
                continue
            entry = self.crawl.cursor.get(("artist", item_id))
            # A total has the service's spelling. A play has its player's, which is used only for a new artist.
            if entry is None or isinstance(row, PlayTotal):
                url = (isinstance(row, PlayTotal) and row.artist_url) or self.api.get_artist_url(row.artist)
                items[item_id] = {"item_id": item_id, "title": row.artist, "url": url}
                if self.queues_tags and entry is not True:
                    listener_count = entry["listener_count"] if entry else 0
                    batch.cursor["artist", item_id] = {"name": row.artist, "listener_count": listener_count + 1}
        if items:
            batch.items = pa.Table.from_pylist(list(items.values()), ITEMS)
        return keyed_rows
