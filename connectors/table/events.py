"""Conversion of event types to values, by the `weights` setting."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from connectors.errors import SourceError
from connectors.ids import normalize_id
from connectors.readers.cells import InvalidValueError, format_names, get_entries, map_entries, parse_encoded_texts
from connectors.readers.numbers import MAGNITUDE_ERROR, MAX_MAGNITUDE
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field
from connectors.settings import Kind


def create_event_field(column: str | None, weights: Mapping[str, float]) -> Field:
    """Return a field that maps each event type to its weight, ignoring case. A blank or unlisted type is an error."""
    weight_by_key = {_normalize_type(name): weight for name, weight in weights.items()}

    def get_weights(names: pa.Array) -> pa.Array:
        return pa.array([weight_by_key.get(_normalize_type(name)) for name in names.to_pylist()], pa.float64())

    def parse_column(raw: pa.ChunkedArray) -> pa.ChunkedArray:
        types = parse_encoded_texts(raw)
        result = map_entries(types, get_weights)
        if result.null_count:
            row_index = pc.index(result.is_null(), True).as_py()
            names = pc.unique(get_entries(types)).to_pylist()
            unlisted = [name for name in names if _normalize_type(name) not in weight_by_key]
            problem = (
                f"has no weight. Pass --weight NAME=NUMBER (`weights` in the config) for {format_names(unlisted)}. "
                "A weight of 0 skips those rows."
            )
            raise InvalidValueError(types[row_index], problem, row_index)
        return result

    return Field(column, parse_column)


def apply_weights(rows: Rows, kind: Kind) -> None:
    """Set `value` to the `weight` column times any quantity. A negative weight or quantity makes a return."""
    values = rows["weight"]
    if kind == "counts":
        rows.skip_where(pc.equal(values, 0.0), "event with weight 0")
    if "value" in rows:
        quantities = pc.fill_null(rows["value"], 0.0)  # an event such as a view has a blank or zero quantity
        product = pc.multiply(values, pc.if_else(pc.equal(quantities, 0.0), 1.0, quantities))
        values = pc.if_else(pc.less(values, 0.0), pc.negate(pc.abs(product)), product)
    if (row_index := pc.index(pc.greater(pc.abs(values), MAX_MAGNITUDE), True).as_py()) >= 0:
        raise SourceError(f"{rows.reader.format_location(row_index)}: the weighted value {MAGNITUDE_ERROR}")
    rows.set_column("value", values)


def _normalize_type(name: str) -> str:
    return normalize_id(name).casefold()
