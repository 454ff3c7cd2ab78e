"""Runs the scripts in sql/."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

# Located by path, because JupySQL owns the import name `sql`.
SQL_DIRECTORY = Path(__file__).parents[2] / "sql"

Connection = duckdb.DuckDBPyConnection


@cache
def read_script(script: str) -> str:
    """Return the text of `script`, a path in sql/ without its suffix."""
    return (SQL_DIRECTORY / f"{script}.sql").read_text(encoding="utf-8")


def execute_script(connection: Connection, script: str, **values: object) -> Connection:
    """Run each statement of `script`, binding the `values` that it names. The last one's result can be fetched."""
    for statement in connection.extract_statements(read_script(script)):
        connection.execute(statement, {name: values[name] for name in statement.named_parameters})
    return connection


@contextmanager
def register_tables(connection: Connection, **tables: object) -> Iterator[None]:
    """Make Arrow `tables` readable by name, and release them afterwards."""
    for name, table in tables.items():
        connection.register(name, table)
    yield
    for name in tables:
        connection.unregister(name)


def query_relation(connection: Connection, script: str, **values: object) -> duckdb.DuckDBPyRelation:
    """Return the rows of `script`, which must be a single query."""
    return connection.sql(read_script(script), params=values)


def fetch_records(connection: Connection, script: str, **values: object) -> list[dict[str, Any]]:
    """Run `script`, and return its last statement's rows as dictionaries."""
    return to_records(execute_script(connection, script, **values))


def to_records(result: Connection | duckdb.DuckDBPyRelation) -> list[dict[str, Any]]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def quote_identifier(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def quote_literal(text: str) -> str:
    """Return `text` as a SQL string, for the statements that accept no parameters."""
    return str(duckdb.ConstantExpression(text))


def insert_rows(connection: Connection, table: str, rows: object, **constants: object) -> None:
    """Append the Arrow table `rows` to `table` by column name. Each of `constants` fills a further column."""
    columns = ", ".join(["*", *(f"${name} AS {quote_identifier(name)}" for name in constants)])
    with register_tables(connection, inserted_rows=rows):
        connection.execute(f"INSERT INTO {table} BY NAME SELECT {columns} FROM inserted_rows", constants)


def replace_records(connection: Connection, table: str, records: list[dict[str, Any]]) -> None:
    """Replace the rows of `table` with `records`, ignoring keys that are not its columns."""
    import pyarrow as pa  # which a command that only queries does not need

    schema = connection.execute(f"DELETE FROM {table}").table(table).to_arrow_table().schema
    insert_rows(connection, table, pa.Table.from_pylist(records, schema))
