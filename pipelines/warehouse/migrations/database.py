"""Migrates a copy of a format 1 file to the current format."""

from pathlib import Path

import duckdb

from connectors.errors import TastebudError
from pipelines.common.sql import (
    Connection,
    execute_script,
    quote_identifier,
    read_script,
    register_tables,
    replace_records,
    to_records,
)
from pipelines.warehouse import schema
from pipelines.warehouse.integrity import write_manifest
from pipelines.warehouse.migrations.cursors import is_private_feed, migrate_cursor, migrate_source_name
from pipelines.warehouse.migrations.run_records import redact_messages
from pipelines.warehouse.repair import rename_user_relations
from pipelines.warehouse.staging import group_cursor_entries
from pipelines.warehouse.stored_state import store_cursors

# A user's own table or view may have one of these names, which format 1 did not use.
NEW_PUBLIC_NAMES = ["main.bought_together", "main.dismissals", "main.item_attributes", "main.unmatched_items"]
RESULT_TABLES = {"main.item_similarities", "main.user_similarities", "main.recommendations"}
# The table that is damaged if a format 1 table is missing, where their names differ.
DEPENDENT_TABLES = {
    "internal.baselines": "internal.item_scores",
    "internal.forgotten": "internal.tombstones",
    "internal.item_facts": "internal.item_metadata",
    "internal.repeats": "internal.events",
    "internal.scale": "internal.sources",
}


def migrate_database(connection: Connection, published_path: Path) -> list[str]:
    """Migrate the writable database of `connection`, a copy of `published_path`, keeping all rows and results.

    A table that a client has dropped is left out of the manifest, so that the next run rebuilds it.

    Returns:
        A note for each of the user's own tables and views that had to be renamed.
    """
    notes = rename_user_relations(connection, NEW_PUBLIC_NAMES)
    existing_tables = _list_tables(connection)
    schema.execute_in_transaction(connection, "migrations/1_restore_tables")
    dropped_tables = (_list_tables(connection) | RESULT_TABLES) - existing_tables
    try:
        _migrate_tables(connection, keep_results=not dropped_tables & RESULT_TABLES)
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise TastebudError(
            f"{published_path} has format 1 and a client has altered it, so it cannot be upgraded. Restore a backup, "
            f"or move it away to read all sources again. {str(error).splitlines()[0]}"
        ) from None
    schema.create_public_objects(connection)
    execute_script(connection, "migrations/1_weigh_histories")
    schema.store_format_version(connection)
    write_manifest(connection)
    for table in dropped_tables:
        connection.execute("DELETE FROM internal.manifest WHERE name = ?", [DEPENDENT_TABLES.get(table, table)])
    return notes


def _list_tables(connection: Connection) -> set[str]:
    return {
        name for (name,) in connection.sql("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
    }


def _migrate_tables(connection: Connection, *, keep_results: bool) -> None:
    # An index prevents a table from being renamed.
    for (name,) in connection.sql("SELECT index_name FROM duckdb_indexes() WHERE schema_name = 'internal'").fetchall():
        connection.execute(f"DROP INDEX internal.{quote_identifier(name)}")
    schema.execute_in_transaction(connection, "migrations/1_set_aside")
    schema.create_persistent_tables(connection)
    schema.reset_rebuilt_tables(connection, keep_results=keep_results)
    schema.execute_in_transaction(connection, "migrations/1_copy_sources")
    _migrate_crawls(connection)
    replace_records(connection, "runs", list(map(redact_messages, to_records(connection.table("runs")))))
    schema.execute_in_transaction(connection, "migrations/1_copy_keyed", "migrations/1_copy_model")
    with register_tables(connection, interaction_counts=connection.sql(read_script("migrations/1_count_rows"))):
        execute_script(connection, "load/count_rows")
    schema.execute_in_transaction(connection, "migrations/1_drop")


def _migrate_crawls(connection: Connection) -> None:
    cursors = group_cursor_entries(to_records(connection.table("internal.cursors")))
    store_cursors(connection, {source: migrate_cursor(source, cursor) for source, cursor in cursors.items()})
    for (name,) in connection.table("internal.sources").filter("is_crawl").project("name").fetchall():
        if is_private_feed(name):
            execute_script(connection, "migrations/1_protect_feed", old_name=name, new_name=migrate_source_name(name))
