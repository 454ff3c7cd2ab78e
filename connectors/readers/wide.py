"""A view of a user-by-item matrix as one row per filled cell."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import PartitionState
from connectors.errors import SourceError
from connectors.readers.cells import format_value, is_null_marker
from connectors.readers.file import translate_read_errors
from connectors.readers.table_reader import ColumnTypes, TableReader


class WideReader(TableReader):
    """Unpivots `matrix` into `column_names`: the row's label, the column's header and the cell's value.

    Only the columns `headers` are read. A matrix with no blank cell writes a placeholder for no interaction: one of
    `placeholders`, or 0 if all other cells are 1. Those cells give no row.
    """

    def __init__(
        self,
        matrix: TableReader,
        label_column: str,
        headers: list[str],
        column_names: list[str],
        placeholders: Collection[float],
    ) -> None:
        self._matrix, self._label_column, self._headers = matrix, label_column, headers
        self._placeholders = [f"{placeholder:g}" for placeholder in placeholders]
        if len(set(self._headers)) < len(self._headers):
            raise SourceError(f"{matrix.name} has several columns with the same name. Rename them.")
        self.name, self.column_names, self.has_rows = matrix.name, column_names, matrix.has_rows
        self.has_localized_numbers, self.notes = matrix.has_localized_numbers, matrix.notes
        self._row_indices = self._header_indices = np.empty(0, np.int32)

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        with translate_read_errors(self.name):
            return self._collect_cells().select(list(column_types))

    def _collect_cells(self) -> pa.Table:
        raw = self._matrix.load_columns(dict.fromkeys([self._label_column, *self._headers], ()))
        if any(pa.types.is_nested(column.type) for column in raw.columns):
            raise SourceError(f"{self.name} has a column of lists, so it does not have the wide layout.")
        row_indices, values = [np.empty(0, np.int32)], [pa.array([], pa.string())]
        for header in self._headers:
            cells = pc.utf8_trim_whitespace(raw[header].cast(pa.string())).combine_chunks()
            is_filled = pc.and_not(cells.is_valid(), is_null_marker(cells))
            row_indices.append(pc.indices_nonzero(is_filled).to_numpy().astype(np.int32))
            values.append(cells.filter(is_filled))
        self._row_indices = np.concatenate(row_indices)
        self._header_indices = np.repeat(np.arange(len(self._headers)), [len(part) for part in values[1:]])
        cell_values = pa.concat_arrays(values)
        if len(cell_values) == len(raw) * len(self._headers):
            cell_values = self._drop_placeholders(cell_values)
        columns = [
            raw[self._label_column].cast(pa.string()).take(self._row_indices),
            pa.array(self._headers, pa.string()).take(self._header_indices),
            cell_values,
        ]
        return pa.table(columns, self.column_names)

    def _drop_placeholders(self, values: pa.Array) -> pa.Array:
        numbers = pc.replace_substring_regex(values, r"[.,]00?$", "")
        is_binary = set(pc.unique(numbers).to_pylist()) == {"0", "1"}
        is_kept = pc.invert(pc.is_in(numbers, pa.array(["0"] if is_binary else self._placeholders, pa.string())))
        kept_indices = pc.indices_nonzero(is_kept).to_numpy()
        self._row_indices, self._header_indices = self._row_indices[kept_indices], self._header_indices[kept_indices]
        return values.filter(is_kept)

    def locate_row(self, row_index: int) -> str:
        header = self._headers[self._header_indices[row_index]]
        return f"{self._matrix.locate_row(int(self._row_indices[row_index]))}, column {format_value(header)}"

    def get_state(self) -> PartitionState:
        return self._matrix.get_state()
