"""Copies a database into a new file, which holds none of the bytes that deleted rows leave behind."""

from graphlib import TopologicalSorter
from typing import NamedTuple, TypedDict

from connectors.errors import TastebudError
from pipelines.common.sql import Connection, fetch_records, quote_identifier


class ForeignKey(TypedDict):
    table: str
    columns: list[str]
    targets: list[str]


class Table(NamedTuple):
    schema_name: str
    table_name: str
    columns: list[str]
    foreign_keys: list[ForeignKey]


def copy_previous_database(connection: Connection, database_name: str) -> None:
    """Copy the database attached as `previous` into the current, empty one."""
    # A plain COPY FROM DATABASE fails on a table with a foreign key to itself, so the rows are copied here.
    connection.execute(f"COPY FROM DATABASE previous TO {quote_identifier(database_name)} (SCHEMA)")
    rows = [Table(**record) for record in fetch_records(connection, "admin/tables_to_copy")]
    tables = {(table.schema_name, table.table_name.lower()): table for table in rows}
    dependencies = {
        name: {(table.schema_name, key["table"].lower()) for key in table.foreign_keys} - {name}
        for name, table in tables.items()
    }
    for name in TopologicalSorter(dependencies).static_order():
        _copy_rows(connection, tables[name])


def _copy_rows(connection: Connection, table: Table) -> None:
    name = f"{quote_identifier(table.schema_name)}.{quote_identifier(table.table_name)}"
    columns = ", ".join(map(quote_identifier, table.columns))
    insert = f"INSERT INTO {name} ({columns}) SELECT {columns} FROM previous.{name}"
    self_references = [key for key in table.foreign_keys if key["table"].lower() == table.table_name.lower()]
    if not self_references:
        connection.execute(insert)
        return

    # DuckDB checks a foreign key against committed rows only, so a tree is copied one level at a time.
    is_ready = " AND ".join(_build_parent_condition(name, key) for key in self_references)
    connection.execute(f"CREATE OR REPLACE TEMP TABLE pending_rows AS SELECT rowid AS row_id FROM previous.{name}")
    while len(connection.table("pending_rows")):
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE ready_rows AS SELECT rowid AS row_id FROM previous.{name} AS child "
            f"WHERE rowid IN (FROM pending_rows) AND {is_ready}"
        )
        if not len(connection.table("ready_rows")):
            raise TastebudError(f"The rows of your table {table.table_name} refer to each other in a cycle. Remove it.")
        connection.execute(f"{insert} WHERE rowid IN (FROM ready_rows)")
        connection.execute("DELETE FROM pending_rows WHERE row_id IN (FROM ready_rows)")


def _build_parent_condition(table_name: str, key: ForeignKey) -> str:
    """Return SQL that is true if the row `child` has no parent by `key`, or its parent has been copied."""
    pairs = list(zip(map(quote_identifier, key["columns"]), map(quote_identifier, key["targets"]), strict=True))
    has_no_parent = " OR ".join(f"child.{column} IS NULL" for column, _ in pairs)
    is_parent = " AND ".join(f"parent.{target} = child.{column}" for column, target in pairs)
    return f"({has_no_parent} OR EXISTS (FROM {table_name} AS parent WHERE {is_parent}))"
