"""The reader of Parquet files."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from connectors.readers.arrow import flatten_table, normalize_types
from connectors.readers.file import InputFile, check_unpacked_size, open_native_file
from connectors.readers.table_reader import ColumnTypes, TableReader

BATCH_ROW_COUNT = 2**20


class ParquetReader(TableReader):
    """Fields of struct columns have dotted names."""

    def __init__(self, file: InputFile) -> None:
        self.file, self.name = file, str(file)
        with self._open_file() as parquet:
            schema, metadata = parquet.schema_arrow, parquet.metadata
            self.column_names = flatten_table(pa.Table.from_batches([], schema)).column_names
        self._flat_columns = {field.name for field in schema if not pa.types.is_nested(field.type)}
        self.has_rows = metadata.num_rows > 0
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        # A run of equal values takes almost no space in the file, but each value takes 8 bytes in memory.
        check_unpacked_size(file, max(size, 8 * metadata.num_rows), file.path.stat().st_size)

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        names = list(column_types)
        with self._open_file(dictionary_columns=self._flat_columns.intersection(names)) as parquet:
            tables = [
                normalize_types(flatten_table(pa.table(batch)).select(names))
                for batch in parquet.iter_batches(BATCH_ROW_COUNT, columns=names)
            ]
            return pa.concat_tables(tables or [pa.schema(dict.fromkeys(names, pa.string())).empty_table()])

    @contextmanager
    def _open_file(self, dictionary_columns: Collection[str] = ()) -> Iterator[pq.ParquetFile]:
        with self.file.open_unpacked() as stream, open_native_file(stream) as source:
            yield pq.ParquetFile(source, read_dictionary=list(dictionary_columns))
