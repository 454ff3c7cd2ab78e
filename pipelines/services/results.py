"""The values that the read services return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from duckdb import DuckDBPyRelation

from pipelines.common.sql import Connection, query_relation
from pipelines.services.errors import InvalidArgumentError

MAX_ROW_COUNT = 10**9

Row = TypeVar("Row")


class ItemMatch(NamedTuple):
    """An item that a search found."""

    item_id: str
    title: str
    user_count: int
    is_exact: bool  # whether the text is its id, link or whole title
    label: str  # its title, followed by its id if the title alone does not explain or identify the match


@dataclass(frozen=True)
class QueryResult(Generic[Row]):
    """Rows that have already been computed. They can be read while their connection is open."""

    relation: DuckDBPyRelation
    row_type: Callable[..., Row]
    notes: list[str] = field(default_factory=list)  # messages for the user, such as the reason for an empty result
    matches: list[ItemMatch] = field(default_factory=list)  # the items that the arguments named

    def fetch_rows(self) -> list[Row]:
        return [self.row_type(*row) for row in self.relation.fetchall()]


def materialize_script(connection: Connection, script: str, **values: object) -> DuckDBPyRelation:
    """Run the query in `script` once, now. A lazy relation would run it again for each read."""
    return query_relation(connection, script, **values).materialize()


def validate_row_count(n: int) -> None:
    """Raise InvalidArgumentError unless `n` is a valid length for a list."""
    if isinstance(n, bool) or not isinstance(n, int) or not 1 <= n <= MAX_ROW_COUNT:
        raise InvalidArgumentError(f"n must be an integer from 1 to {MAX_ROW_COUNT:,}, not {n!r}.")
