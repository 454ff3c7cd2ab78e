"""An in-memory store that accumulates a crawl's batches by the keys that `Batch` documents."""

import json
from collections import Counter

from pydantic import TypeAdapter

from connectors.errors import SourceError
from connectors.registry import Source


class CrawlStore:
    def __init__(self, forgotten=(), level="artist"):
        self.cursor, self.items, self.totals, self.bookmarks, self.privacy_flags = {}, {}, {}, {}, {}
        self.plays = set()
        self.forgotten, self.level = forgotten, level

    def run_crawl(self, entry):
        """Crawl the config `entry` once, set this run's `error`, `notes` and `skipped`, and return the store."""
        connector = TypeAdapter(Source).validate_python(entry).create_connector()
        self.error, self.notes, self.skipped = None, [], Counter()
        try:
            for batch in connector.crawl_batches(dict(self.cursor), lambda n: n.lower() in self.forgotten, self.level):
                self._store_batch(batch)
        except SourceError as error:
            self.error = error
        return self

    def _store_batch(self, batch):
        self.notes += batch.notes
        self.skipped += batch.skipped
        for key, value in batch.cursor.items():
            self.cursor[tuple(key)] = json.loads(json.dumps(value))
            if value is None:
                del self.cursor[key]
        self.plays |= {tuple(row.values()) for row in batch.plays.to_pylist()}
        for row in batch.play_totals.to_pylist() + batch.track_totals.to_pylist():
            *key, play_count = row.values()
            self.totals[tuple(key)] = play_count
        self.bookmarks = {key: row for key, row in self.bookmarks.items() if key[0] not in batch.replaced_users}
        self.bookmarks |= {(row["user_id"], row["item_id"]): row for row in batch.bookmarks.to_pylist()}
        for row in batch.privacy_flags.to_pylist():
            self.privacy_flags[row["user_id"], row["item_id"]] = row["is_private"]
        for row in batch.items.to_pylist():
            self.items.setdefault(row["item_id"], {}).update({k: v for k, v in row.items() if v is not None})
