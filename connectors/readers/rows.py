"""Parsed rows, with a record of those that are skipped and why."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from connectors.readers.cells import filter_rows
from connectors.readers.table_reader import TableReader


class Rows:
    """Skipped rows stay in `table` until `get_kept`, so that `reader` can still locate any row by its index."""

    def __init__(self, reader: TableReader, table: pa.Table) -> None:
        self.reader, self.table = reader, table
        self.is_kept: pa.ChunkedArray | None = None  # None while every row is kept
        self.skipped = Counter[str]()
        self.notes: dict[str, str] = {}  # by topic, so that a source with many files reports each topic once

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        return self.table[name]

    def __contains__(self, name: str) -> bool:
        return name in self.table.column_names

    def set_column(self, name: str, values: pa.ChunkedArray | pa.Array) -> None:
        self.table = (self.table.drop_columns(name) if name in self else self.table).append_column(name, values)

    def skip_where(self, is_skipped: pa.ChunkedArray, reason: str, advice: str = "") -> None:
        """Skip the rows where `is_skipped` is true. Count those not yet skipped under `reason`, and note the first."""
        is_skipped = pc.fill_null(is_skipped, False)
        if self.is_kept is not None:
            is_skipped = pc.and_(is_skipped, self.is_kept)
        if row_count := pc.sum(is_skipped).as_py():
            self.skipped[reason] += row_count
            location = self.reader.format_location(pc.index(is_skipped, True).as_py())
            self.notes.setdefault(reason, f"{location}: first row skipped ({reason}). {advice}".strip())
            self.is_kept = pc.invert(is_skipped) if self.is_kept is None else pc.and_not(self.is_kept, is_skipped)

    def skip_blank_ids(self) -> None:
        """Skip the rows whose `item_id` or `user_id` is null, such as a podcast or a guest's order."""
        for name, reason in (("item_id", "blank item"), ("user_id", "blank user")):
            if name in self and self[name].null_count:
                self.skip_where(self[name].is_null(), reason)

    def get_kept(self) -> pa.Table:
        return self.table if self.is_kept is None else filter_rows(self.table, self.is_kept)
