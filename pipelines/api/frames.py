"""Writes a pandas, Polars or Arrow data frame as Parquet, so that it is read and validated like any other file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.common.files import replace_durably
from pipelines.services.errors import InvalidArgumentError

UNNAMED_INDEX_PREFIX = "__index_level_"  # how Arrow names the unnamed index of a filtered or sorted pandas frame


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


DataFrame = ArrowStream | Mapping[str, Sequence[object]]


def convert_frame(frame: DataFrame, parameter: str) -> pa.Table:
    """Return `frame` as an Arrow table, or raise InvalidArgumentError naming `parameter` and the cause."""
    if not isinstance(frame, Mapping) and not hasattr(frame, "__arrow_c_stream__"):
        raise InvalidArgumentError(
            f"{parameter} must be a pandas, Polars or Arrow data frame, not a {type(frame).__name__}."
        )
    try:
        table = pa.table(frame)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        cause = "; ".join(map(str, error.args))
        raise InvalidArgumentError(f"{parameter} cannot be converted to Arrow: {cause}") from None
    columns = [index for index, name in enumerate(table.column_names) if not name.startswith(UNNAMED_INDEX_PREFIX)]
    return table.select(columns)


def _replace_string_views(data_type: pa.DataType) -> pa.DataType:
    """Return `data_type` with plain strings in its dictionaries. Parquet cannot store a Polars categorical as it is."""
    if pa.types.is_dictionary(data_type) and pa.types.is_string_view(data_type.value_type):
        return pa.dictionary(data_type.index_type, pa.string())
    if pa.types.is_large_list(data_type):
        return pa.large_list(_replace_string_views(data_type.value_type))
    return data_type


def write_frame(table: pa.Table, path: Path) -> None:
    """Atomically replace `path` with `table`."""
    partial_path = path.with_suffix(".partial")
    try:
        schema = pa.schema([(field.name, _replace_string_views(field.type)) for field in table.schema])
        pq.write_table(table.cast(schema), partial_path)
        replace_durably(partial_path, path)
    except pa.ArrowException as error:
        raise InvalidArgumentError(f"{path.stem} has a column that Parquet cannot store: {error}") from None
    finally:
        partial_path.unlink(missing_ok=True)
