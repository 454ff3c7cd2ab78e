"""Runs a `sql` source's queries, and interprets their results as the `table` source does a file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import duckdb
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from connectors.batch import Batch, PartitionState
from connectors.database.urls import PostgresqlUrl, read_database_url
from connectors.errors import SourceError
from connectors.protocols import Partition
from connectors.readers.arrow import ArrowReader
from connectors.settings import Kind
from connectors.sql import duckdb_file, postgresql, sqlite_file
from connectors.sql.settings import SqlSource
from connectors.table.batches import build_batch

# A sum does not depend on the order of the rows. Hashing twice keeps values that swap rows from cancelling out.
ROW_HASH_SUM = "count(*), sum(hash(hash(*COLUMNS(*))))"


@dataclass(frozen=True)
class SqlConnector:
    source: SqlSource

    def inspect_source(self) -> Kind:
        return "ratings" if self._read_result().scale else "counts"

    def list_partitions(self) -> list[Partition]:
        url = read_database_url(self.source, self.source.url_env)
        return [Partition("", [], database_path=None if isinstance(url, PostgresqlUrl) else url.path)]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield self._read_result()

    def _read_result(self) -> Batch:
        queries = {"query": self.source.query, "items_query": self.source.items_query}
        results = self._fetch_tables([query for query in queries.values() if query])
        tables = [pa.table(list(map(_encode_binary, result.columns)), result.column_names) for result in results]
        readers = [ArrowReader(table, f"The result of {key}") for key, table in zip(queries, tables, strict=False)]
        return replace(build_batch(self.source, *readers), content_hash=_compute_content_hash(tables))

    def _fetch_tables(self, queries: list[str]) -> list[pa.Table]:
        url = read_database_url(self.source, self.source.url_env)
        if isinstance(url, PostgresqlUrl):
            return postgresql.fetch_tables(url, queries)
        if not url.path.is_file():
            raise SourceError(f"The database file in {url.variable} does not exist.")
        return (sqlite_file if url.engine == "sqlite" else duckdb_file).fetch_tables(url, queries)


def _encode_binary(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return binary ids, and types that the driver does not decode, as hexadecimal text. Others are unchanged."""
    if getattr(column.type, "storage_type", column.type) != pa.binary():
        return column
    return pa.chunked_array([[None if value is None else value.hex() for value in column.to_pylist()]], pa.string())


def _compute_content_hash(tables: list[pa.Table]) -> str:
    """Return a hash of the columns and rows of `tables` that ignores the order of the rows."""
    with duckdb.connect() as connection:
        sums = [
            (table.column_names, connection.from_arrow(table).aggregate(ROW_HASH_SUM).fetchall()) for table in tables
        ]
    return xxh3_128_hexdigest(repr(sums).encode())
