"""Brings one destination up to date with a dataset. The rules here hold for every type of destination."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from connectors.database.urls import PostgresqlUrl, read_database_url
from connectors.errors import TastebudError
from pipelines.common.records import format_count
from pipelines.common.sql import Connection
from pipelines.config.exports import ExportConfig
from pipelines.exports.parquet import ParquetDestination
from pipelines.exports.postgresql import open_postgresql
from pipelines.exports.sqlite import open_sqlite
from pipelines.exports.tables import Marker, SourceTable, resolve_tables

UP_TO_DATE = "up to date"


class Destination(Protocol):
    def read_markers(self) -> dict[str, Marker | None]:
        """Map each table name that is in use to its marker, or to None if no export created the table."""

    def count_rows(self, table_name: str) -> int:
        """Return the row count of an exported table."""

    def replace_tables(self, tables: list[SourceTable], obsolete_names: list[str]) -> None:
        """Write `tables` and delete the tables in `obsolete_names`, as one atomic change."""


def write_export(connection: Connection, config: ExportConfig, *, dataset_name: str, version: str, mode: int) -> str:
    """Copy `config.tables` from `connection`, unless the destination already holds them at `version`.

    Tables that this export wrote earlier and no longer lists are deleted, or they would keep forgotten users' rows.

    Args:
        version: Identifies the contents of `connection`'s database.
        mode: The permission bits of a new file.

    Returns:
        A summary for the run record.

    Raises:
        TastebudError: The destination is unchanged. It is a TemporaryError if a retry may succeed.
    """
    tables = resolve_tables(connection, config, dataset_name, version)
    with open_destination(config, dataset_name, mode) as destination:
        markers = destination.read_markers()
        for table in tables:
            check_ownership(table, markers)
        obsolete_names = sorted(
            {name for name, marker in markers.items() if marker and is_written_by(marker, dataset_name, config)}
            - {table.name for table in tables}
        )
        if not obsolete_names and all(is_up_to_date(table, markers, destination) for table in tables):
            return UP_TO_DATE
        destination.replace_tables(tables, obsolete_names)
    row_count = sum(table.row_count for table in tables)
    summary = f"wrote {format_count(row_count, 'row')} to {format_count(len(tables), 'table')}"
    return f"{summary}; deleted {', '.join(obsolete_names)}, no longer in `tables`" if obsolete_names else summary


def open_destination(config: ExportConfig, dataset_name: str, mode: int) -> AbstractContextManager[Destination]:
    if config.path:
        return nullcontext(ParquetDestination(config.resolve_path(config.path), dataset_name, config.prefix, mode))
    url = read_database_url(config, str(config.url_env))
    if isinstance(url, PostgresqlUrl):
        return open_postgresql(url, dataset_name)
    if url.engine != "sqlite":
        raise TastebudError(f"{url.variable} must hold a URL that starts with postgresql:// or sqlite:///.")
    return open_sqlite(url, mode)


def check_ownership(table: SourceTable, markers: Mapping[str, Marker | None]) -> None:
    """Raise TastebudError if the name of `table` is in use by anything but an export of the same dataset."""
    marker = markers.get(table.name, table.marker)
    if not marker or marker.dataset != table.marker.dataset:
        origin = f"belongs to the dataset {marker.dataset}" if marker else "was not created by tastebud"
        raise TastebudError(
            f"{table.name} already exists and {origin}, so nothing was exported. "
            "Give the export another `prefix`, or delete that table."
        )


def is_written_by(marker: Marker, dataset_name: str, config: ExportConfig) -> bool:
    return (marker.dataset, marker.export) == (dataset_name, config.name)


def is_up_to_date(table: SourceTable, markers: Mapping[str, Marker | None], destination: Destination) -> bool:
    """The row count detects a copy from which a client has deleted rows."""
    return markers.get(table.name) == table.marker and destination.count_rows(table.name) == table.row_count
