"""The rows that a connector returns to the warehouse."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import JsonValue

MAX_FIELD_LENGTH = 10_000  # characters in an id, title, link or tag

TIME = pa.timestamp("us")  # UTC
TAGS = pa.list_(pa.string())
# Dictionary-encoded, so that millions of rows are keyed by looking each distinct id up once.
ID = pa.dictionary(pa.int32(), pa.string())

INTERACTIONS = pa.schema({"user_id": ID, "item_id": ID, "value": pa.float64(), "occurred_at": TIME})
ITEMS = pa.schema({"item_id": pa.string(), "title": pa.string(), "url": pa.string(), "tags": TAGS})
TAG_TIMES = pa.schema({"item_id": pa.string(), "tag": pa.string(), "first_used_at": TIME})
BASKETS = pa.schema({"user_id": pa.string(), "basket_id": pa.string(), "item_id": pa.string()})
PLAYS = pa.schema({"user_id": pa.string(), "item_id": pa.string(), "track": pa.string(), "played_at": TIME})
PLAY_TOTALS = pa.schema({"user_id": pa.string(), "item_id": pa.string(), "plays": pa.int64()})
TRACK_TOTALS = pa.schema({"user_id": pa.string(), "item_id": pa.string(), "track": pa.string(), "plays": pa.int64()})
BOOKMARKS = pa.schema(
    {
        "user_id": pa.string(),
        "item_id": pa.string(),
        "url": pa.string(),
        "title": pa.string(),
        "tags": TAGS,
        "saved_at": TIME,
        "is_private": pa.bool_(),
    }
)
PRIVACY_FLAGS = pa.schema({"user_id": pa.string(), "item_id": pa.string(), "is_private": pa.bool_()})
FILM_RATINGS = pa.schema(
    {
        "user_id": pa.string(),
        "imdb_id": pa.string(),
        "title": pa.string(),
        "original_title": pa.string(),
        "year": pa.int32(),
        "is_film": pa.bool_(),  # anything else, such as an episode, is matched by imdb_id alone
        "value": pa.float64(),
        "occurred_at": TIME,
    }
)

# The progress of a crawl: JSON values by (entity type, name). A user's name appears only as the name of an entry
# whose entity type is not "tag" or "artist", never inside a value, so that `forget` can delete those entries.
Cursor = dict[tuple[str, str], Any]
PartitionState = dict[str, JsonValue]


def build_table(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    """Return a table of `rows`, whose values are in the order of `schema`."""
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if columns else schema.empty_table()


class RatingScale(NamedTuple):
    """The range of a source's ratings, and the rating that is neither a like nor a dislike."""

    lowest: float
    highest: float
    neutral: float


@dataclass
class Batch:
    """Rows, with the cursor entries that cover them. The two are stored together or not at all.

    A snapshot's batch replaces its partition. A crawl's batches accumulate: a row replaces an earlier one with the
    same key, so reading it twice is harmless. Ids are in NFC.
    """

    # Snapshots only, in the source's order, duplicates included. A null value means seen but unrated, and a negative
    # count is a return.
    interactions: pa.Table = field(default_factory=cache(INTERACTIONS.empty_table))
    # Key: item_id. A null title, url or tags leaves the stored one unchanged.
    items: pa.Table = field(default_factory=cache(ITEMS.empty_table))
    # Snapshots only: when a tag of `items` was first given, if users gave it. Validation hides later tags.
    tag_times: pa.Table = field(default_factory=cache(TAG_TIMES.empty_table))
    # Snapshots only: item_id, then one number, boolean, timestamp or string column for each attribute.
    item_attributes: pa.Table | None = None
    # Snapshots only, returns excluded. A guest's user_id is null. A basket may span a source's partitions.
    baskets: pa.Table = field(default_factory=cache(BASKETS.empty_table))
    # Snapshots only: ratings of films that the warehouse matches to the other sources' items.
    film_ratings: pa.Table = field(default_factory=cache(FILM_RATINGS.empty_table))
    # Key: all columns. In this and the next two, item_id is the artist.
    plays: pa.Table = field(default_factory=cache(PLAYS.empty_table))
    # Key: all but plays. A source's own counts, for listeners whose single plays are not available.
    play_totals: pa.Table = field(default_factory=cache(PLAY_TOTALS.empty_table))
    track_totals: pa.Table = field(default_factory=cache(TRACK_TOTALS.empty_table))
    # Key: user_id, item_id. is_private applies where no source gives a flag for the pair.
    bookmarks: pa.Table = field(default_factory=cache(BOOKMARKS.empty_table))
    # Key: user_id, item_id. What the source states, also about bookmarks that it skipped as private. The flag that
    # changed last applies to the pair in every source. Only a hash of item_id is stored. A flag with empty ids
    # covers all rows of its own source, such as a feed that is gone.
    privacy_flags: pa.Table = field(default_factory=cache(PRIVACY_FLAGS.empty_table))

    # Snapshots only: the partition's name, and what `read_partitions` is given for it while it stays unchanged.
    # The state must hold no id.
    partition: str = ""
    state: PartitionState = field(default_factory=dict)
    # For a partition with no paths: equal to the stored one if its rows have not changed.
    content_hash: str | None = None
    # For ratings: the whole source's scale. Values stay on it; the warehouse maps them to the dataset's.
    scale: RatingScale | None = None
    # Whether the items of `interactions` are artists, which a dataset of tracks cannot use.
    has_artist_items: bool = False

    # Crawls only: the cursor entries that changed. None deletes an entry.
    cursor: Cursor = field(default_factory=dict)
    # Crawls only: users whose bookmarks this batch lists in full, so that their earlier ones are deleted.
    replaced_users: list[str] = field(default_factory=list)

    # Counts of rows or users that were deliberately left out, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # Further lines for the run's summary, such as the location of the first skipped row.
    notes: list[str] = field(default_factory=list)
