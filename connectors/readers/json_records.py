"""Conversion of nested JSON objects to rows and columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
from pydantic import JsonValue

from connectors.batch import TAGS
from connectors.readers.json_text import JsonObject
from connectors.readers.table_reader import MAX_COLUMN_COUNT, ReadHints, normalize_column_name

KeyPath = tuple[str, ...]


class _Level(NamedTuple):
    """The objects that are reached by unnesting `array_paths` in order."""

    array_paths: list[KeyPath]
    records: list[JsonObject]
    key_paths: list[KeyPath]


def find_key_paths(records: list[JsonObject]) -> list[KeyPath]:
    """Return the path of each value in `records` that is not an object."""
    keys = dict.fromkeys(chain.from_iterable(records))
    if dict not in set(map(type, chain.from_iterable(map(dict.values, records)))):
        return [(key,) for key in keys]
    children, leaf_keys = defaultdict(list), set()
    for key, value in chain.from_iterable(map(dict.items, records)):
        if isinstance(value, dict):
            children[key].append(value)
        elif value is not None:
            leaf_keys.add(key)
    paths: list[KeyPath] = []
    for key in keys:
        if key in leaf_keys or key not in children:
            paths.append((key,))
        paths += [(key, *path) for path in find_key_paths(children.get(key, []))]
    return paths


def get_values(records: list[JsonObject], path: KeyPath) -> list[JsonValue]:
    """Return the value at `path` in each record, or None where it is missing."""
    values = [record.get(path[0]) for record in records]
    for key in path[1:]:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def list_suffixes(path: KeyPath) -> list[str]:
    """Return the dotted names `a.b.c`, `b.c` and `c`."""
    return [".".join(path[start:]) for start in range(len(path))]


def choose_array_paths(records: list[JsonObject], key_paths: list[KeyPath], hints: ReadHints) -> list[KeyPath]:
    """Return the arrays to unnest, outermost first, to reach the shallowest objects that look like rows."""
    item_keys = set(map(normalize_column_name, hints.item_names))
    usual_keys = set(map(normalize_column_name, hints.usual_names))
    top_level = _Level([], records, key_paths)
    if _find_columns(top_level, item_keys):
        return []
    levels = list(_iter_nested_levels(top_level))
    # A single object is more likely to wrap the rows than to be one.
    levels = [*levels, top_level] if len(records) == 1 else [top_level, *levels]
    matches = chain(
        (level for level in levels if _find_columns(level, item_keys)),
        (level for level in levels if len(_find_columns(level, usual_keys)) > 1),
        levels,
    )
    return next(matches).array_paths


def expand_record(record: JsonObject, array_paths: list[KeyPath]) -> list[JsonObject]:
    """Return a copy of `record` for each element of the arrays, which takes the array's position in it."""
    records = [record]
    for path in array_paths:
        records = [row for parent in records for row in _expand_array(parent, path)]
    return records


def convert_to_array(values: Sequence[JsonValue]) -> pa.Array:
    """Return `values` as a typed array if they have one type, or else as strings or lists of strings."""
    types = set(map(type, values)) - {type(None)}
    if list in types:
        lists = (value if isinstance(value, list) else [value] for value in values)
        return pa.array([[_format_scalar(element) for element in elements] for elements in lists], TAGS)
    if len(types) == 1 or types == {int, float}:
        with suppress(OverflowError, pa.ArrowInvalid):  # an integer that needs more than 64 bits
            return pa.array(values)
    return pa.array(map(_format_scalar, values), pa.string())


def _format_scalar(value: JsonValue) -> str | None:
    if isinstance(value, dict):  # as in "genres": [{"id": 18, "name": "Drama"}]
        return _format_scalar(value.get("name"))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None else str(value)


def _expand_array(record: JsonObject, path: KeyPath) -> list[JsonObject]:
    """An empty array gives one row of nulls, so that its parent is counted as skipped."""
    key, value = path[0], record.get(path[0])
    children: Iterable[JsonValue] = [value]
    if len(path) > 1 and isinstance(value, dict):
        children = _expand_array(value, path[1:])
    elif isinstance(value, list):
        children = value or [None]
    return [{**record, key: child} for child in children]


def _iter_nested_levels(top_level: _Level) -> Iterator[_Level]:
    """Yield every array of objects below `top_level`, breadth first and the longest first among siblings."""
    queue = [top_level]
    for level in queue:
        prefix = level.array_paths[-1] if level.array_paths else ()
        children = []
        for path in level.key_paths if len(level.key_paths) <= MAX_COLUMN_COUNT else ():
            arrays = (value for value in get_values(level.records, path) if isinstance(value, list))
            if records := [element for element in chain.from_iterable(arrays) if isinstance(element, dict)]:
                children.append(_Level([*level.array_paths, prefix + path], records, find_key_paths(records)))
        children.sort(key=lambda child: -len(child.records))
        queue += children
        yield from children


def _find_columns(level: _Level, keys: set[str]) -> list[KeyPath]:
    """Return the paths of `level` that end in one of the normalized `keys` and hold no array."""
    prefix = level.array_paths[-1] if level.array_paths else ()
    return [
        path
        for path in level.key_paths[:MAX_COLUMN_COUNT]
        if keys.intersection(map(normalize_column_name, list_suffixes(prefix + path)))
        and list not in map(type, get_values(level.records, path))
    ]
