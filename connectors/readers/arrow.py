"""The reader of an in-memory Arrow table, such as a query result or a data frame."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import ID
from connectors.readers.cells import drop_unused_entries
from connectors.readers.table_reader import ColumnTypes, TableReader


class ArrowReader(TableReader):
    """Reads `table`, which is left unmodified. `name` identifies it in messages."""

    def __init__(self, table: pa.Table, name: str) -> None:
        self._table = flatten_table(table)
        self.name, self.column_names, self.has_rows = name, self._table.column_names, len(table) > 0

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        columns = {name: self._table[self.column_names.index(name)] for name in column_types}
        # The time parser overwrites integer columns, so those are copied.
        copies = {name: pc.add(column, 0) for name, column in columns.items() if column.type == pa.int64()}
        return normalize_types(pa.table(columns | copies))


def flatten_table(table: pa.Table) -> pa.Table:
    """Replace struct columns with their fields, under dotted names."""
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def normalize_types(table: pa.Table) -> pa.Table:
    """Reduce the many Arrow types for text and identifiers to those that the column parsers accept."""
    columns = [pa.chunked_array(list(_iter_normalized_chunks(column))) for column in table.columns]
    return pa.table(columns, table.column_names)


def _iter_normalized_chunks(column: pa.ChunkedArray) -> Iterator[pa.Array]:
    for chunk in column.chunks or [pa.nulls(0, column.type)]:
        if isinstance(chunk.type, pa.UuidType):
            yield pa.array([value and str(value) for value in chunk.to_pylist()], ID)
        elif pa.types.is_dictionary(chunk.type) and chunk.type.value_type in (pa.string(), pa.binary()):
            yield drop_unused_entries(chunk).cast(ID)
        elif pa.types.is_dictionary(chunk.type):
            yield from _iter_normalized_chunks(pa.chunked_array([chunk.dictionary_decode()]))
        elif pa.types.is_decimal(chunk.type):
            yield pc.replace_substring_regex(chunk.cast(pa.string()), r"\.0+$|(\.\d*[1-9])0+$", r"\1")
        elif chunk.type in (pa.large_string(), pa.string_view(), pa.null()):
            yield chunk.cast(pa.string())
        else:
            yield chunk
