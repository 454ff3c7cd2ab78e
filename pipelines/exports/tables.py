"""The tables that an export copies, and the marker that identifies each copy."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pydantic import BaseModel, ValidationError

from connectors.errors import TastebudError
from pipelines.common.sql import Connection, execute_script, quote_identifier
from pipelines.config.exports import ExportConfig
from pipelines.config.loading import suggest_name

MARKER_PREFIX = "Exported by tastebud: "
LOOKUP_COLUMNS = ("user_id", "item_id")
BATCH_ROW_COUNT = 65_536


class Marker(BaseModel, frozen=True):
    """The origin of an exported table. It is stored with the table, so it disappears when the table is dropped."""

    dataset: str
    export: str
    table: str  # the name in the destination: a table that its owner has renamed no longer matches
    version: str

    def serialize_text(self) -> str:
        return MARKER_PREFIX + self.model_dump_json()


def parse_marker(text: str | None, table_name: str) -> Marker | None:
    """Return the marker that a line of `text` holds for `table_name`, or None if there is none."""
    with suppress(ValidationError):
        marker = Marker.model_validate_json((text or "").partition(MARKER_PREFIX)[2].partition("\n")[0])
        return marker if marker.table == table_name else None
    return None


class ColumnMapping(NamedTuple):
    """How a database stores a DuckDB type: its SQL type, and a DuckDB expression in which `{}` is the column."""

    sql_type: str
    expression: str = "{}"


@dataclass(frozen=True)
class SourceTable:
    """A table or view of the dataset, with the marker of its copy."""

    relation: duckdb.DuckDBPyRelation
    row_count: int
    marker: Marker

    @property
    def name(self) -> str:
        """The name in the destination, with the export's prefix."""
        return self.marker.table

    @property
    def lookup_column(self) -> str | None:
        """The column to index: the first of LOOKUP_COLUMNS that the table has."""
        return next((column for column in LOOKUP_COLUMNS if column in self.relation.columns), None)

    def map_columns(self, map_type: Callable[[DuckDBPyType], ColumnMapping]) -> dict[str, ColumnMapping]:
        return dict(zip(self.relation.columns, map(map_type, self.relation.types), strict=True))

    def stream_rows(self, columns: Mapping[str, ColumnMapping]) -> pa.RecordBatchReader:
        """Return the rows in batches, converted by the expressions of `columns`."""
        quoted = {quote_identifier(name): mapping.expression for name, mapping in columns.items()}
        projection = ", ".join(f"{expression.format(name)} AS {name}" for name, expression in quoted.items())
        return self.relation.project(projection).to_arrow_reader(BATCH_ROW_COUNT)


def resolve_tables(connection: Connection, config: ExportConfig, dataset_name: str, version: str) -> list[SourceTable]:
    """Find each of `config.tables` in the `main` schema of `connection`, ignoring case.

    Raises:
        TastebudError: A name is neither a table nor a view.
    """
    names = {name.lower(): name for (name,) in execute_script(connection, "exports/source_tables").fetchall()}
    tables = []
    for configured_name in config.tables:
        if not (name := names.get(configured_name.lower())):
            suggestion = suggest_name(configured_name, names)
            raise TastebudError(f"{dataset_name} has no table or view named {configured_name}.{suggestion}")
        relation = connection.sql(f"FROM main.{quote_identifier(name)}")
        marker = Marker(dataset=dataset_name, export=config.name, table=config.prefix + name, version=version)
        tables.append(SourceTable(relation, len(relation), marker))
    return tables
