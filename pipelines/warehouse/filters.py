"""Validates item filters, whose grammar is defined in sql/schema/filters.sql."""

from collections.abc import Sequence

from pipelines.common.sql import Connection, execute_script


def find_filter_error(connection: Connection, filters: Sequence[str]) -> str | None:
    """Return a message with one line for each invalid filter in `filters`, or None if all are valid."""
    if not filters:
        return None
    problems = execute_script(connection, "queries/filter_errors", filters=list(filters)).fetchall()
    return "\n".join(problem for (problem,) in problems) or None
