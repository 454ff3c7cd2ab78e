"""Fetches the tags of the artists that the cursor lists as pending."""

from collections.abc import Iterator

import pyarrow as pa

from connectors.batch import ITEMS, Batch
from connectors.crawling import Crawl
from connectors.lastfm.api import LastfmApi

TAGS_PER_ARTIST = 10


def iter_tag_steps(api: LastfmApi, crawl: Crawl) -> Iterator[Batch]:
    """Yield a batch for each pending artist, in descending order of listener count."""
    entries = {item_id: crawl.cursor["artist", item_id] for item_id in crawl.list_names("artist")}
    pending_ids = [item_id for item_id, entry in entries.items() if entry is not True]
    for item_id in sorted(pending_ids, key=lambda item_id: -entries[item_id]["listener_count"]):
        name = entries[item_id]["name"]
        batch = Batch(cursor={("artist", item_id): {"name": name, "listener_count": 0}})  # last in order if it fails
        with crawl.record_failure(f"Tags of {name}"):
            tags = api.fetch_tags(name, TAGS_PER_ARTIST)
            batch.items = pa.Table.from_pylist([{"item_id": item_id, "tags": tags or None}], ITEMS)
            batch.cursor["artist", item_id] = True
        yield batch
