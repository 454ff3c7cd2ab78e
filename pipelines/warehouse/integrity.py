"""Detects what a client has dropped or changed among tastebud's objects since they were published."""

from pathlib import Path

import duckdb

from pipelines.common.sql import Connection, replace_records, to_records
from pipelines.warehouse.schema import EDITABLE_TABLES, hash_own_definitions, list_own_objects

MAX_NAMED_OBJECTS = 3
MANIFEST_TABLE = "internal.manifest"
MANIFEST_COLUMNS = ("name", "definition_hash", "row_count", "checksum", "duckdb_version")


def write_manifest(connection: Connection) -> None:
    """Record the definition of each object, and the row count and checksum of each table."""
    contents = _measure_tables(connection, list_own_objects("TABLE"), verify_contents=True)
    entries = [
        {"name": name, "definition_hash": digest, "duckdb_version": duckdb.__version__} | contents.get(name, {})
        for name, digest in hash_own_definitions(connection).items()
    ]
    replace_records(connection, MANIFEST_TABLE, entries)


def find_damage(connection: Connection, *, verify_contents: bool = True) -> frozenset[str]:
    """Return the qualified names of the objects that are missing or differ from the manifest.

    Without `verify_contents`, the rows of a table are only counted, which reads no data.
    """
    definitions = hash_own_definitions(connection)
    missing = list_own_objects().difference(definitions)
    if MANIFEST_TABLE in missing or not set(MANIFEST_COLUMNS) <= set(connection.table(MANIFEST_TABLE).columns):
        return missing | list_own_objects("TABLE")
    manifest = {entry["name"]: entry for entry in to_records(connection.table(MANIFEST_TABLE))}
    # DuckDB's hash function, and the text that it gives for a definition, may differ between its versions.
    is_same_version = all(entry["duckdb_version"] == duckdb.__version__ for entry in manifest.values())
    contents = _measure_tables(connection, list_own_objects("TABLE") - missing, verify_contents and is_same_version)

    def is_intact(name: str) -> bool:
        observed = contents.get(name, {}) | ({"definition_hash": definitions[name]} if is_same_version else {})
        return observed.items() <= manifest.get(name, {}).items()

    return missing | {name for name in definitions if not is_intact(name)}


def describe_damage(path: Path, damaged_objects: frozenset[str]) -> str:
    """Return a sentence that names the first few `damaged_objects` of the file at `path`."""
    names, other_count = sorted(damaged_objects)[:MAX_NAMED_OBJECTS], len(damaged_objects) - MAX_NAMED_OBJECTS
    listing = ", ".join(names) + (f" and {other_count} more" if other_count > 0 else "")
    return f"{path.name} is damaged: a client changed or dropped {listing}."


def _measure_tables(connection: Connection, tables: frozenset[str], verify_contents: bool) -> dict[str, dict]:
    """Return the manifest's columns for each of `tables` whose rows only a run may change."""
    checked_tables = tables - {*EDITABLE_TABLES, MANIFEST_TABLE, "internal.format"}
    query = _build_checksum_query(checked_tables, verify_contents)
    return {entry["name"]: entry for entry in to_records(connection.execute(query))} if checked_tables else {}


def _build_checksum_query(tables: frozenset[str], verify_contents: bool) -> str:
    checksum = ", bit_xor(hash(*COLUMNS(*))) AS checksum" if verify_contents else ""
    return " UNION ALL ".join(
        f"SELECT '{table}' AS name, count(*) AS row_count{checksum} FROM {table}" for table in sorted(tables)
    )
