"""Exports to SQLite. Tables are recreated in one transaction; views refer to them by name, so they survive."""

from collections.abc import Iterator
from contextlib import contextmanager

from adbc_driver_manager.dbapi import Cursor
from duckdb.sqltypes import DuckDBPyType

from connectors.database.connections import open_connection
from connectors.database.urls import DatabaseFile
from connectors.errors import TastebudError
from pipelines.common.sql import quote_identifier, read_script
from pipelines.exports.tables import ColumnMapping, Marker, SourceTable, parse_marker

BUSY_TIMEOUT_SECONDS = 30
# Readers are locked out from the first page that is written to the file, so pages stay in memory until the commit.
MAX_CACHED_PAGE_COUNT = 250_000

INTEGER_TYPES = ["tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "boolean"]
TEXT = ColumnMapping("TEXT", "{}::VARCHAR")
# Keyed by DuckDB's type id.
COLUMN_MAPPINGS = {
    **dict.fromkeys(INTEGER_TYPES, ColumnMapping("INTEGER", "{}::BIGINT")),
    **dict.fromkeys(["float", "double", "decimal"], ColumnMapping("REAL", "{}::DOUBLE")),
    **dict.fromkeys(["list", "array", "map", "struct"], ColumnMapping("TEXT", "to_json({})::VARCHAR")),
    "blob": ColumnMapping("BLOB"),
}


def map_type(duckdb_type: DuckDBPyType) -> ColumnMapping:
    return COLUMN_MAPPINGS.get(duckdb_type.id, TEXT)


class SqliteDestination:
    """A SQLite database, within one transaction. A table's marker is a comment in its CREATE statement."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def read_markers(self) -> dict[str, Marker | None]:
        rows = self._cursor.execute("SELECT name, coalesce(sql, '') FROM sqlite_master").fetchall()
        return {name: parse_marker(statement, name) for name, statement in rows}

    def count_rows(self, table_name: str) -> int:
        [(row_count,)] = self._cursor.execute(f"SELECT count(*) FROM {quote_identifier(table_name)}").fetchall()
        return row_count

    def replace_tables(self, tables: list[SourceTable], obsolete_names: list[str]) -> None:
        for name in obsolete_names:
            self._cursor.execute(f"DROP TABLE {quote_identifier(name)}")
        markers = self.read_markers()
        for table in tables:
            dependents = self._drop_table(table.name) if markers.get(table.name) else []
            self._create_table(table, dependents)
        self._cursor.connection.commit()

    def _drop_table(self, table_name: str) -> list[str]:
        """Drop a table, and return the statements that recreate its indexes and triggers."""
        rows = self._cursor.execute(read_script("exports/sqlite_dependents"), [table_name]).fetchall()
        self._cursor.execute(f"DROP TABLE {quote_identifier(table_name)}")
        return [statement for (statement,) in rows]

    def _create_table(self, table: SourceTable, dependents: list[str]) -> None:
        quoted_table, columns = quote_identifier(table.name), table.map_columns(map_type)
        definitions = ", ".join(f"{quote_identifier(name)} {mapping.sql_type}" for name, mapping in columns.items())
        self._cursor.execute(f"CREATE TABLE {quoted_table} ( -- {table.marker.serialize_text()}\n{definitions})")
        self._cursor.adbc_ingest(table.name, table.stream_rows(columns), mode="append")
        for statement in dependents:
            self._cursor.execute(statement)
        if column := table.lookup_column:
            index = quote_identifier(f"{table.name}_{column}_lookup")
            self._cursor.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {quoted_table} ({column})")


@contextmanager
def open_sqlite(url: DatabaseFile, mode: int) -> Iterator[SqliteDestination]:
    """Start a write transaction, which is rolled back unless `replace_tables` commits it. A new file gets `mode`."""
    if not url.path.parent.is_dir():
        raise TastebudError(f"The directory of the SQLite file in {url.variable} does not exist.")
    if not url.path.exists():
        url.path.touch(mode)
    with open_connection(url) as connection, connection.cursor() as cursor:
        cursor.execute("ROLLBACK")  # the driver's transaction is deferred, and would not wait for another writer
        cursor.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}").fetchall()
        cursor.execute(f"PRAGMA cache_spill = {MAX_CACHED_PAGE_COUNT}").fetchall()
        cursor.execute("PRAGMA secure_delete = ON").fetchall()  # or free pages would keep forgotten users' rows
        cursor.execute("BEGIN IMMEDIATE")
        yield SqliteDestination(cursor)
