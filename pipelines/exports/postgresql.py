"""Exports to PostgreSQL.

Rows are replaced by DELETE and COPY in one transaction. TRUNCATE would block readers, a renamed table would take its
views and grants with it, and both would show an empty table to a transaction that had started earlier.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from adbc_driver_manager.dbapi import Cursor
from duckdb.sqltypes import DuckDBPyType

from connectors.database.connections import open_connection
from connectors.database.urls import PostgresqlUrl
from connectors.errors import TastebudError
from pipelines.common.sql import quote_identifier, read_script
from pipelines.exports.tables import ColumnMapping, Marker, SourceTable, parse_marker

MAX_IDENTIFIER_BYTES = 63
LOCK_TIMEOUT_SECONDS = 30

# PostgreSQL's text cannot hold U+0000, so it becomes U+FFFD, the replacement character.
TEXT = ColumnMapping("text", "replace({}::VARCHAR, chr(0), chr(65533))")
TEXT_ARRAY = ColumnMapping("text[]", "[replace(element, chr(0), chr(65533)) FOR element IN {}]")
# Keyed by DuckDB's type id. Each SQL type is spelled as `format_type` returns it.
COLUMN_MAPPINGS = {
    "boolean": ColumnMapping("boolean"),
    **dict.fromkeys(["tinyint", "utinyint", "smallint", "usmallint", "integer"], ColumnMapping("integer", "{}::INT")),
    **dict.fromkeys(["uinteger", "bigint"], ColumnMapping("bigint", "{}::BIGINT")),
    **dict.fromkeys(["ubigint", "hugeint"], ColumnMapping("numeric", "{}::DECIMAL(38, 0)")),
    "decimal": ColumnMapping("numeric"),
    "float": ColumnMapping("real"),
    "double": ColumnMapping("double precision"),
    "date": ColumnMapping("date"),
    "timestamp": ColumnMapping("timestamp without time zone"),
    "timestamp with time zone": ColumnMapping("timestamp with time zone"),
    "blob": ColumnMapping("bytea"),
    **dict.fromkeys(["list", "array", "map", "struct"], ColumnMapping("json", "to_json({})::VARCHAR")),
}


def map_type(duckdb_type: DuckDBPyType) -> ColumnMapping:
    return TEXT_ARRAY if str(duckdb_type) == "VARCHAR[]" else COLUMN_MAPPINGS.get(duckdb_type.id, TEXT)


class PostgresqlDestination:
    """The current schema of a connection, within one transaction."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        [(self._schema,)] = cursor.execute("SELECT current_schema()::text").fetchall()
        if not self._schema:
            raise TastebudError("The database role's search_path names no schema that exists and that it may use.")

    def read_markers(self) -> dict[str, Marker | None]:
        rows = self._cursor.execute(read_script("exports/postgresql_relations")).fetchall()
        return {name: parse_marker(comment, name) for name, comment in rows}

    def count_rows(self, table_name: str) -> int:
        [(row_count,)] = self._cursor.execute(f"SELECT count(*) FROM {self._quote_table(table_name)}").fetchall()
        return row_count

    def replace_tables(self, tables: list[SourceTable], obsolete_names: list[str]) -> None:
        for table in tables:
            for identifier in (table.name, *table.relation.columns):
                if len(identifier.encode()) > MAX_IDENTIFIER_BYTES:
                    raise TastebudError(f"The name {identifier} exceeds PostgreSQL's {MAX_IDENTIFIER_BYTES} bytes.")
        for table in tables:
            self._replace_rows(table)
        for name in obsolete_names:
            self._cursor.execute(f"DROP TABLE {self._quote_table(name)}")
        self._cursor.connection.commit()

    def _replace_rows(self, table: SourceTable) -> None:
        quoted_table, columns = self._quote_table(table.name), table.map_columns(map_type)
        self._define_table(table, columns)
        self._cursor.execute(f"DELETE FROM {quoted_table}")
        self._cursor.adbc_ingest(table.name, table.stream_rows(columns), mode="append", db_schema_name=self._schema)
        # COMMENT takes no parameters, so the server quotes the text.
        [(comment,)] = self._cursor.execute("SELECT quote_literal($1)", [table.marker.serialize_text()]).fetchall()
        self._cursor.execute(f"COMMENT ON TABLE {quoted_table} IS {comment}")

    def _define_table(self, table: SourceTable, columns: dict[str, ColumnMapping]) -> None:
        """Create the table, or the columns that it lacks. Other columns stay, as nulls, since views may use them."""
        quoted_table = self._quote_table(table.name)
        existing_types = dict(
            self._cursor.execute(read_script("exports/postgresql_columns"), [quoted_table]).fetchall()
        )
        if not existing_types:
            self._cursor.execute(f"CREATE TABLE {quoted_table} ()")
        for name, mapping in columns.items():
            if existing_types.get(name) == mapping.sql_type:
                continue
            column = quote_identifier(name)
            if name in existing_types:
                self._cursor.execute(f"ALTER TABLE {quoted_table} DROP COLUMN {column}")
            self._cursor.execute(f"ALTER TABLE {quoted_table} ADD COLUMN {column} {mapping.sql_type}")
            if name == table.lookup_column:
                # A B-tree doubles the time of COPY, and rejects an id (such as a URL) of more than 2,704 bytes.
                self._cursor.execute(f"CREATE INDEX ON {quoted_table} USING hash ({column})")

    def _quote_table(self, table_name: str) -> str:
        return f"{quote_identifier(self._schema)}.{quote_identifier(table_name)}"


@contextmanager
def open_postgresql(url: PostgresqlUrl, dataset_name: str) -> Iterator[PostgresqlDestination]:
    """Start a transaction, which is rolled back unless `replace_tables` commits it."""
    with open_connection(url) as connection, connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'")
        # Two concurrent exports would not see each other's rows, and both sets would remain.
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext($1))::text", [f"tastebud {dataset_name}"]).fetchall()
        yield PostgresqlDestination(cursor)
