"""Opens a published dataset for the read services, and runs a user's own SQL on it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb

from connectors.errors import TastebudError
from pipelines.common.sql import Connection
from pipelines.config.dataset import DatasetConfig
from pipelines.services.errors import InvalidArgumentError
from pipelines.warehouse.published import open_read_only

QueryParameters = Sequence[object] | Mapping[str, object]


@contextmanager
def open_connection(dataset: DatasetConfig) -> Iterator[Connection]:
    """Yield a read-only connection to the published file, and raise any DuckDB or I/O error as a TastebudError."""
    try:
        with open_read_only(dataset) as connection:
            yield connection
    except BrokenPipeError:
        raise  # the command's output was closed
    except (duckdb.Error, OSError) as error:
        raise TastebudError(str(error)) from None


def run_query(connection: Connection, query: str, parameters: QueryParameters | None = None) -> duckdb.DuckDBPyRelation:
    """Return the rows of `query`, or raise InvalidArgumentError if it is a statement without rows."""
    relation: duckdb.DuckDBPyRelation | None = connection.sql(query, params=parameters)
    if relation is None:
        raise InvalidArgumentError("That statement returns no rows. The dataset is read-only and accepts queries.")
    return relation
