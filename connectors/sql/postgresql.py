"""Runs read-only queries on PostgreSQL."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from connectors.database.connections import open_connection
from connectors.database.urls import PostgresqlUrl
from connectors.errors import SourceError

# One snapshot for all queries. Without lock_timeout, an idle client that holds a table lock would block every run.
TRANSACTION_SETUP = ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET LOCAL lock_timeout = '60s'"]
_TERMINATOR = re.compile(r";(?:\s|--[^\n]*+)*+$")
# The driver lets `infinity` and `-infinity` overflow to about 292,000 years before 1970.
MIN_FINITE_MICROSECONDS = -(2**62)


def fetch_tables(url: PostgresqlUrl, queries: list[str]) -> list[pa.Table]:
    """Return the result of each of `queries`, all read in one read-only transaction."""
    tables = []
    with open_connection(url) as connection, connection.cursor() as cursor:
        for statement in TRANSACTION_SETUP:
            cursor.execute(statement)
        for query in queries:
            # The driver wraps the query in COPY (...), which a semicolon or a trailing comment would break.
            cursor.execute(_TERMINATOR.sub("", query) + "\n")
            tables.append(cursor.fetch_arrow_table())
    return [pa.table(list(map(_convert_column, table.schema, table.columns)), table.column_names) for table in tables]


def _convert_column(field: pa.Field, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert the types for which the driver returns PostgreSQL's own representation."""
    match (field.metadata or {}).get(b"POSTGRESQL:type"):
        case b"numeric":
            text = _get_storage(column)
            is_integer = pc.all(pc.match_substring_regex(text, r"^-?\d+$")).as_py()
            # Integers may be ids with more digits than a float holds.
            return text if is_integer and pc.max(pc.utf8_length(text)).as_py() > 15 else text.cast(pa.float64())
        case b"citext" | b"json" | b"jsonb":
            return _get_storage(column).cast(pa.string())
        case b"timestamp" | b"timestamptz":
            return pc.if_else(pc.greater(column.cast(pa.int64()), MIN_FINITE_MICROSECONDS), column, None)
        case b"money":
            raise SourceError(
                f"Column {field.name!r} has the type money, whose unit depends on the server's locale. "
                f"Select it as {field.name}::numeric."
            )
    return column


def _get_storage(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(getattr(column.type, "storage_type", column.type))
