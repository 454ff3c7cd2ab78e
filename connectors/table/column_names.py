"""The column names that need no option, each list in order of preference. Case and punctuation are ignored."""

from collections.abc import Iterable

from connectors.readers.table_reader import normalize_column_name


def _expand_names(template: str, words: str) -> list[str]:
    return [template.format(word) for word in words.split()]


_ITEM_TYPES = "item movie film product book article game"

USERS = [
    *_expand_names("{}_id", "user customer member listener reader reviewer visitor person"),
    *["user", "user_name", "uid", "customer", "member", "listener", "reader", "critic", "person"],
]
ITEM_IDS = [
    *_expand_names("{}_id", f"{_ITEM_TYPES} song track artist"),
    *["iid", "isbn", "asin", "sku", *_ITEM_TYPES.split(), "stock_code", "product_code"],
]
ARTISTS = ["artist", "artist_name", "artist.#text", "track_metadata.artist_name", "master_metadata_album_artist_name"]
URLS = ["url", "link", "href"]
TITLES = ["title", *_expand_names("{}_title", _ITEM_TYPES), *_expand_names("{}_name", _ITEM_TYPES)]
ITEMS = [*ITEM_IDS, *ARTISTS, *URLS, "song", "track", "const", *TITLES]
RATINGS = ["rating", "ratings", "stars", *_expand_names("{}_rating", "user book your my star")]
COUNTS = [
    *["plays", "count", "play_count", "listens", "listen_count", "scrobbles", "weight"],
    *["clicks", "views", "visits", "purchases", "quantity", "qty", "lineitem_quantity"],
]
VALUES = [*RATINGS, *COUNTS, "value", "score"]
TIMES = [
    *["timestamp", "uts", "date_uts", "unix_time", "datetime", "utc_time", "ts"],
    *["occurred_at", "played_at", "rated_at", "created_at", "date", "time", "end_time"],
    *_expand_names("{}_at", "listened watched viewed ordered purchased"),
    *_expand_names("date_{}", "rated read watched added"),
    *_expand_names("{}_date", "event order invoice purchase transaction rating review"),
    *["event_time", "event_timestamp", "order_time", "unix_review_time"],
]
TRACKS = ["track", "track_name", "song", "track_metadata.track_name", "master_metadata_track_name"]
PLAY_TRACKS = [*TRACKS, "title", "name"]  # beside an artist and a time, these too name a track
EVENTS = ["event_type", "event", "event_name", "action", "behavior_type", "feedback_type", "interaction_type"]
BASKETS = ["basket_id", "order_id", "order_number", "invoice_no", "invoice_id", "invoice"]
TAGS = ["tags", "genres", "tag", "genre", "categories", "category", "keywords"]


def is_named(column: str, names: Iterable[str]) -> bool:
    """Return whether `column` is a spelling of one of `names`."""
    return normalize_column_name(column) in map(normalize_column_name, names)
