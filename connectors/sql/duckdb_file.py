"""Runs read-only queries on a DuckDB file."""

import duckdb
import pyarrow as pa

from connectors.database.urls import DatabaseFile, create_database_error
from connectors.errors import SourceError


def fetch_tables(url: DatabaseFile, queries: list[str]) -> list[pa.Table]:
    """Return the result of each of `queries`, each of which must be one SELECT statement."""
    try:
        with duckdb.connect(url.path, read_only=True, config={"autoinstall_known_extensions": False}) as connection:
            return [_fetch_table(connection, query) for query in queries]
    except duckdb.Error as error:
        raise create_database_error(url, str(error), is_temporary="Could not set lock" in str(error)) from None


def _fetch_table(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    # A read-only connection would still run COPY ... TO, which writes a file.
    if [statement.type for statement in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
        raise SourceError("A query of a sql source must be one SELECT statement.")
    return connection.sql(query).to_arrow_table()
