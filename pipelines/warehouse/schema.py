"""Creates tastebud's tables, views and macros, and lists them."""

import re
from functools import cache

from pipelines.common.sql import SQL_DIRECTORY, Connection, execute_script, read_script
from pipelines.warehouse.attributes_view import create_attributes_view

FORMAT_VERSION = 2
PERSISTENT_SCRIPTS = ("schema/sources", "schema/source_rows", "schema/dismissals", "schema/runs", "schema/evaluations")
# In dependency order.
REBUILT_SCRIPTS = (
    "schema/keyed",
    "schema/results",
    "schema/user_fingerprints",
    "schema/reports",
    "schema/model",
    "schema/plays",
    "schema/bookmarks",
    "schema/visibility",
    "schema/titles",
    "schema/filters",
)
EDITABLE_TABLES = ("main.dismissals", "main.evaluations", "main.runs")  # a client may write to these
DEFINITION = re.compile(r"^CREATE (?:OR REPLACE )?(TABLE|VIEW|MACRO) (?:IF NOT EXISTS )?([\w.]+)", re.MULTILINE)
INTERNAL_MACRO = re.compile(
    r"^CREATE OR REPLACE MACRO (internal\.\w+)\(.*?\)\s+AS(\s+TABLE)?", re.MULTILINE | re.DOTALL
)


def create_persistent_tables(connection: Connection) -> None:
    """Create those that are missing of the tables that persist across runs."""
    execute_in_transaction(connection, *PERSISTENT_SCRIPTS)


def reset_rebuilt_tables(connection: Connection, *, keep_results: bool = False) -> None:
    """Create, empty, the tables that each publish rebuilds. `keep_results` spares similarities and recommendations."""
    scripts = [script for script in REBUILT_SCRIPTS if not (keep_results and script == "schema/results")]
    execute_in_transaction(connection, *scripts)


def create_public_objects(connection: Connection) -> None:
    """Create the public views and macros. The keyed tables must be filled."""
    execute_in_transaction(connection, *_list_public_scripts())
    create_attributes_view(connection)


def store_format_version(connection: Connection) -> None:
    connection.execute("DELETE FROM internal.format").table("internal.format").insert(["tastebud", FORMAT_VERSION])


def execute_in_transaction(connection: Connection, *scripts: str) -> None:
    """Run `scripts` with a single commit, since each commit waits for the disk."""
    statements = "\n".join(map(read_script, scripts))
    # Every view and macro needs a comment, whose loss shows that a client has replaced it.
    for name, table_keyword in INTERNAL_MACRO.findall(statements):
        statements += f"\nCOMMENT ON MACRO{table_keyword} {name} IS 'For use by tastebud only.';"
    connection.begin().execute(statements).commit()


@cache
def list_own_objects(kind: str | None = None) -> frozenset[str]:
    """Return the qualified names of all that tastebud creates, or only of one `kind`: TABLE, VIEW or MACRO."""
    scripts = "\n".join(map(read_script, [*PERSISTENT_SCRIPTS, *REBUILT_SCRIPTS, *_list_public_scripts()]))
    definitions = [*DEFINITION.findall(scripts), ("VIEW", "item_attributes")]
    return frozenset(
        name if "." in name else f"main.{name}" for own_kind, name in definitions if kind in (None, own_kind)
    )


def hash_own_definitions(connection: Connection) -> dict[str, str]:
    """Map the qualified name of each of tastebud's objects in the current database to a hash of its definition."""
    objects = execute_script(connection, "admin/catalog_objects").fetchall()
    return {name: definition_hash for kind, name, definition_hash in objects if name in list_own_objects(kind)}


def _list_public_scripts() -> list[str]:
    """Their file names give their dependency order."""
    return [f"public/{path.stem}" for path in sorted(SQL_DIRECTORY.glob("public/*.sql"))]
