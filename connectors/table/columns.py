"""Assignment of roles to the columns of an interactions table: by the settings, or else by the usual names."""

from dataclasses import dataclass
from typing import NoReturn

from connectors.errors import SourceError
from connectors.readers.cells import format_names
from connectors.readers.table_reader import TableReader
from connectors.settings import Kind
from connectors.table import column_names as names
from connectors.table.column_names import is_named
from connectors.table.known_exports import KnownExport, find_known_export
from connectors.table.settings import ColumnSettings, ItemKey

ROLES = ("user", "item", "value", "time", "title", "track", "event", "basket")


class MissingColumnError(SourceError):
    """No column has a usual name for a required role."""


@dataclass(frozen=True)
class Columns:
    """The column of each role, and what follows from them."""

    user: str | None
    item: str
    value: str | None
    time: str | None
    fallback_time: str | None  # used where `time` is blank
    title: str | None
    year: str | None  # if set, it is part of the item's id
    track: str | None
    event: str | None
    basket: str | None
    kind: Kind
    item_key: ItemKey | None
    has_artist_items: bool
    has_plays: bool  # whether each row is one play of an artist
    scale: tuple[float, float] | None
    unrated: tuple[float, ...]


def get_configured_columns(settings: ColumnSettings) -> dict[str, str]:
    """Return the name or number that `settings` gives for each role."""
    return {role: name for role in ROLES if (name := getattr(settings, role))}


def resolve_columns(settings: ColumnSettings, reader: TableReader) -> Columns:
    """Assign the roles. Raise SourceError, naming the option to pass, if one is missing or ambiguous."""
    export = find_known_export(reader)
    finder = _ColumnFinder(settings, reader, export)
    preferred_items = {"artist": names.ARTISTS, "url": names.URLS, None: []}[settings.item_key]
    item = (
        finder.find_role("item", preferred_items + names.ITEMS)
        or finder.find_nested(names.ITEM_IDS + names.ARTISTS)
        or _raise_missing(reader, "item")
    )
    user = finder.find_role("user", names.USERS) or (None if settings.owner else finder.find_nested(names.USERS))
    event = finder.find_role("event", names.EVENTS if settings.weights else [])
    if settings.weights and not event:
        _raise_missing(reader, "event")
    value = finder.find_role("value", ["quantity", "qty", "count"] if event else names.VALUES)
    dated_by_owner = [name for name in reader.column_names if name.casefold().startswith("date#")]  # `Date#ann`
    time = finder.find_role("time", names.TIMES + dated_by_owner)
    kind = _resolve_kind(settings, reader, export, value, has_events=bool(event))

    is_artist_name = any(is_named(alias, names.ARTISTS) for alias in reader.list_aliases(item))
    may_be_plays = not (value or event)
    track = None
    if kind == "counts" and (is_artist_name or settings.item_key == "artist" or settings.track):
        track = finder.find_role(
            "track", names.PLAY_TRACKS if is_artist_name and may_be_plays and time else names.TRACKS
        )
        track = None if track == item else track
    is_listening_data = track or (is_artist_name and may_be_plays and (time or not user))
    item_key = settings.item_key or ("artist" if is_listening_data else None)
    if not (user or settings.owner or item_key == "artist"):
        _raise_missing(reader, "user", " If it is one person's, pass --owner NAME (`owner` in the config).")

    titles = [] if is_artist_name else names.ARTISTS + names.TITLES if item_key == "artist" else names.TITLES
    year = finder.find_role("year", []) if is_named(item, [export.columns.get("item", "")]) else None
    has_known_scale = not settings.value or is_named(settings.value, names.RATINGS)
    return Columns(
        user=user,
        item=item,
        value=value,
        time=time,
        fallback_time=None if settings.time else finder.find_role("fallback_time", []),
        title=finder.find_role("title", titles) or (item if year else None),
        year=year,
        track=track if item_key == "artist" else None,
        event=event,
        basket=finder.find_role("basket", names.BASKETS if kind == "counts" else []),
        kind=kind,
        item_key=item_key,
        has_artist_items=is_artist_name or item_key == "artist",
        has_plays=item_key == "artist" and may_be_plays and bool(time),
        scale=settings.scale or (export.scale if has_known_scale else None),
        unrated=settings.unrated or (export.unrated if has_known_scale else ()),
    )


def find_configured_column(reader: TableReader, role: str, name: str) -> str:
    """Return the column with this name or number. Raise SourceError if there is none."""
    if column := reader.find_column(name):
        return column
    if name.isdecimal() and 0 < int(name) <= len(reader.column_names):
        return reader.column_names[int(name) - 1]
    raise SourceError(
        f"{reader.name} has no column {name!r}, only {format_names(reader.column_names)}. "
        f"Correct --{role} (`{role}` in the config)."
    )


class _ColumnFinder:
    def __init__(self, settings: ColumnSettings, reader: TableReader, export: KnownExport) -> None:
        self._reader, self._export = reader, export
        self._configured = {
            role: find_configured_column(reader, role, name) for role, name in get_configured_columns(settings).items()
        }

    def find_role(self, role: str, usual_names: list[str]) -> str | None:
        """In nested JSON, an order's customer and time apply to its lines, but a page's `count` and `title` do not."""
        if role in self._configured:
            return self._configured[role]
        excluded = set(self._configured.values())
        if role in ("time", "event", "basket"):
            excluded.update(self._reader.document_columns)
        elif role != "user":
            excluded.update(self._reader.inherited_columns)
        preferred = [self._export.columns[role]] if role in self._export.columns else []
        return self._reader.find_column(*preferred, *usual_names, excluded=excluded)

    def find_nested(self, usual_names: list[str]) -> str | None:
        """Return the only dotted column whose last key is a usual name, such as `properties.product_id`."""
        nested = [name for name in self._reader.column_names if "." in name and name not in self._configured.values()]
        for usual_name in usual_names:
            if matches := [name for name in nested if is_named(name.rpartition(".")[2], [usual_name])]:
                return matches[0] if len(matches) == 1 else None
        return None


def _raise_missing(reader: TableReader, role: str, advice: str = "") -> NoReturn:
    raise MissingColumnError(
        f"Cannot tell which column of {reader.name} holds the {role}: it has {format_names(reader.column_names)}. "
        f"Pass --{role} COLUMN (`{role}` in the config); with no header, number them: --user 1 --item 2.{advice}"
    )


def _resolve_kind(
    settings: ColumnSettings, reader: TableReader, export: KnownExport, value: str | None, has_events: bool
) -> Kind:
    if value is None and not has_events and (settings.kind == "ratings" or settings.scale or settings.unrated):
        _raise_missing(reader, "value")
    if settings.kind:
        kind = settings.kind
    elif value is None or has_events or is_named(reader.get_relative_name(value), names.COUNTS):
        kind = "counts"
    elif settings.scale or is_named(reader.get_relative_name(value), [*names.RATINGS, *export.rating_columns]):
        kind = "ratings"
    else:
        raise SourceError(
            f"Cannot tell whether column {value!r} of {reader.name} holds ratings (the latest wins) or counts "
            "(they add up). Pass --kind ratings or --kind counts (`kind` in the config)."
        )
    if kind == "counts" and settings.scale:
        raise SourceError(f"{reader.name} holds counts, which have no scale. Omit --scale, or pass --kind ratings.")
    return kind
