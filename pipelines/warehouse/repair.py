"""Restores the definitions of the tables that a client has dropped, altered or replaced."""

from functools import cache

import duckdb

from connectors.errors import TastebudError
from pipelines.common.sql import Connection, quote_identifier
from pipelines.warehouse import schema

Columns = list[tuple[str, str]]  # names and types, in order


def repair_definitions(connection: Connection, damaged_objects: frozenset[str]) -> list[str]:
    """Make a working copy fit to load again. The other `damaged_objects` are recreated by any run that publishes.

    Returns:
        A note for each of the user's own tables and views that had to be renamed.
    """
    existing_objects = schema.hash_own_definitions(connection)
    relations = damaged_objects - schema.list_own_objects("MACRO")
    notes = rename_user_relations(connection, sorted(relations.difference(existing_objects)))
    for table in damaged_objects.intersection(existing_objects, _describe_persistent_tables()):
        _restore_columns(connection, table)
    schema.create_persistent_tables(connection)
    return notes


def select_own_columns(connection: Connection, table: str) -> duckdb.DuckDBPyRelation | None:
    """Return the persistent `table` without any added columns, or None if it or one of its own columns is missing."""
    expected = _describe_persistent_tables()[table]
    try:
        is_complete = _describe_table(connection, table)[: len(expected)] == expected
    except duckdb.Error:
        return None
    return connection.table(table).select(*(name for name, _ in expected)) if is_complete else None


def rename_user_relations(connection: Connection, qualified_names: list[str]) -> list[str]:
    """Give the prefix `own_` to each table or view that has one of `qualified_names`, and return a note for each."""
    query = "SELECT table_type FROM information_schema.tables WHERE lower(table_schema || '.' || table_name) = ?"
    notes = []
    for qualified_name in qualified_names:
        if not (row := connection.execute(query, [qualified_name]).fetchone()):
            continue
        kind, name = "view" if row[0] == "VIEW" else "table", qualified_name.partition(".")[2]
        try:
            connection.execute(f"ALTER {kind} {qualified_name} RENAME TO own_{name}")
        except (duckdb.CatalogException, duckdb.DependencyException) as error:
            raise TastebudError(
                f"tastebud uses the name of your {kind} {name}, and could not rename it. Give it another name. "
                f"{str(error).splitlines()[0]}"
            ) from None
        notes.append(
            f"tastebud uses the name {name}, so your {kind} is now own_{name}. Update the queries that read it."
        )
    return notes


def _restore_columns(connection: Connection, table: str) -> None:
    expected = _describe_persistent_tables()[table]
    if table in schema.EDITABLE_TABLES:  # it keeps the user's own columns
        for name, column_type in expected:
            connection.execute(f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS {name} {column_type}")
    elif select_own_columns(connection, table) is None:
        connection.execute(f"DROP TABLE {table}")
    else:
        for name, _ in _describe_table(connection, table)[len(expected) :]:
            connection.execute(f"ALTER TABLE {table} DROP COLUMN {quote_identifier(name)}")


@cache
def _describe_persistent_tables() -> dict[str, Columns]:
    with duckdb.connect(config={"threads": 1}) as connection:
        schema.create_persistent_tables(connection)
        return {table: _describe_table(connection, table) for table in schema.hash_own_definitions(connection)}


def _describe_table(connection: Connection, table: str) -> Columns:
    relation = connection.table(table)
    return list(zip(relation.columns, map(str, relation.types), strict=True))
