"""Converts the cursors and source names of format 1 crawls to the current format."""

from pydantic import JsonValue

from connectors.batch import Cursor
from connectors.ids import normalize_id
from connectors.redact import describe_address

_NEW_ENTITY_TYPES = {"checked": "checked_at", "backlog": "backlog_window", "recent": "recent_window"}
_USER_ENTITY_TYPES = {"listener", "checked", "backlog", "recent", "user", "account"}
_NEW_FEED_FIELDS = {
    "read_at": "read_at",
    "page": "next_page",
    "newest": "newest_saved_at",
    "known_until": "previous_newest_saved_at",
    "conditions": "conditional_headers",
}
_FEED_SETTINGS = ("is_seed", "include_private", "pages_per_feed", "max_feeds")


def migrate_cursor(source_name: str, cursor: Cursor) -> Cursor:
    """Return the format 1 `cursor` of the source `source_name` in the current format. None values are kept."""
    migrate_value = _migrate_lastfm_value if source_name == "lastfm" else _migrate_bookmarks_value
    migrated: Cursor = {}
    for (entity_type, name), value in cursor.items():
        new_name = normalize_id(name) if entity_type in _USER_ENTITY_TYPES else name
        new_value = value if value is None else migrate_value(entity_type, value)
        migrated[_NEW_ENTITY_TYPES.get(entity_type, entity_type), new_name] = new_value
    return migrated


def migrate_source_name(source_name: str) -> str:
    """Return the current name of a crawl. In format 1, the name of a feed could contain the feed's key."""
    return describe_address(source_name) if source_name.startswith("bookmarks ") else source_name


def is_private_feed(source_name: str) -> bool:
    """Return whether the format 1 crawl `source_name` stored private bookmarks as public ones."""
    return migrate_source_name(source_name) != source_name


def _migrate_lastfm_value(entity_type: str, value: JsonValue) -> JsonValue:
    match entity_type, value:
        case "listener", {"depth": depth, "artists": artist_read_at, "friends": neighbours_read_at}:
            read_times = {
                "artist_read_at": artist_read_at,
                "track_read_at": 0,
                "neighbours_read_at": neighbours_read_at,
            }
            return {"depth": depth, **read_times}
        case "artist", {"name": name, "listeners": listener_count}:
            return {"name": name, "listener_count": listener_count}
        case "backlog" | "recent", [start, end, page]:
            return {"start": start, "end": end, "page": page}
    return value


def _migrate_bookmarks_value(entity_type: str, value: dict) -> JsonValue:
    if entity_type == "account":  # downloaded again, to delete the bookmarks that the account no longer lists
        return {"version": None, "requested_at": value["read_at"]}
    migrated = {new: value[old] for old, new in _NEW_FEED_FIELDS.items() if old in value}
    if value.get("settings"):
        migrated["settings"] = dict(zip(_FEED_SETTINGS, value["settings"], strict=True)) | {"shared": False}
    return migrated
