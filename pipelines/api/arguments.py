"""Converts the arguments of the Python API to the types that the services take."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real

import pyarrow as pa

from connectors.ids import normalize_id
from pipelines.services.errors import InvalidArgumentError
from pipelines.services.recommend import ListOptions
from pipelines.services.search import format_id_search

Id = str | int
Ids = Id | Iterable[Id]
Texts = str | Iterable[str]


def convert_to_list(values: object, parameter: str) -> list[object]:
    """Return the elements of a list, an array or a data frame's column, or else a list of the one value."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.to_pylist()
    if isinstance(values, Mapping) or hasattr(values, "columns"):  # iterating would yield its keys or columns
        raise InvalidArgumentError(f"{parameter} must be a value, a list or one column, not a {type(values).__name__}.")
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def convert_id(value: object, parameter: str) -> str:
    """Return `value` as the text under which the same id in a data frame is stored."""
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    is_missing = value is None or (isinstance(value, Real) and value != value)
    if is_missing or (isinstance(value, Iterable) and not isinstance(value, str)):
        raise InvalidArgumentError(f"{parameter} has {value!r}, which is not an id.")
    return normalize_id(str(value))


def convert_item_id(item_id: Id) -> str:
    """Return the search text by which the services find exactly `item_id`."""
    return format_id_search(convert_id(item_id, "item_id"))


def convert_ids(values: Ids, parameter: str) -> list[str]:
    return [convert_id(value, parameter) for value in convert_to_list(values, parameter)]


def convert_ratings(ratings: object, item_count: int) -> list[float | None]:
    """Return one rating, or None for a plain like, for each of `item_count` items."""
    values = [None] * item_count if ratings is None else convert_to_list(ratings, "ratings")
    if len(values) != item_count:
        raise InvalidArgumentError(f"ratings has {len(values)} values, but item_ids has {item_count}.")
    converted: list[float | None] = []
    for value in values:
        if value is not None and not isinstance(value, Real):
            raise InvalidArgumentError(f"ratings has {value!r}, which is not a number.")
        converted.append(None if value is None else float(value))
    return converted


def convert_row_count(n: int) -> int:
    """Accept NumPy's integers too. The services reject any other type."""
    return int(n) if isinstance(n, Integral) and not isinstance(n, bool) else n


def create_list_options(n: int | None, tags: Texts | None, filters: Texts | None) -> ListOptions:
    return ListOptions(
        None if n is None else convert_row_count(n),
        [] if tags is None else list(map(str, convert_to_list(tags, "tags"))),
        [] if filters is None else list(map(str, convert_to_list(filters, "filters"))),
    )
