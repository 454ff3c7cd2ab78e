"""Connects to a DuckDB file with a dataset's settings, and checks the file's format."""

import re
from pathlib import Path

import duckdb
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from connectors.errors import TastebudError
from pipelines.common.sql import Connection, quote_identifier, quote_literal
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.schema import FORMAT_VERSION

WRITER_MEMORY_DIVISOR = 4  # a run gives DuckDB this part of memory_limit, and holds its arrays in the rest
LOCK_TIMEOUT_SECONDS = 5
STORAGE_VERSION = "v1.0.0"  # of a new file: DuckDB 1.x, and so most BI tools, can read it


class FileInUseError(TastebudError):
    """Another process has locked the file. A later attempt may succeed."""


def connect_database(dataset: DatasetConfig, path: Path, *, read_only: bool) -> Connection:
    """Return a new DuckDB instance with `path` attached. `duckdb.connect(path)` could serve an older file."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "threads": dataset.threads,
        "temp_directory": str(dataset.work_directory / "spill"),
        "autoinstall_known_extensions": False,
    }
    if dataset.memory_limit:
        config["memory_limit"] = f"{dataset.memory_limit // (1 if read_only else WRITER_MEMORY_DIVISOR):d}B"
    connection = duckdb.connect(config=config)
    if not read_only:  # for sql/admin/release_cache.sql
        connection.execute(
            "SET VARIABLE configured_memory_limit = coalesce(?, current_setting('memory_limit'))",
            [config.get("memory_limit")],
        )
    attach_database(connection, path, dataset.name, read_only=read_only)
    # A macro finds its tables only in the current database.
    return connection.execute(f"USE {quote_identifier(dataset.name)}")


@retry(
    retry=retry_if_exception_type(FileInUseError),
    stop=stop_after_delay(LOCK_TIMEOUT_SECONDS),
    wait=wait_fixed(0.1),
    reraise=True,
)
def attach_database(connection: Connection, path: Path, name: str, *, read_only: bool) -> None:
    """Attach `path` as `name`. Raises FileInUseError if another process keeps it locked."""
    options = f"TYPE duckdb, READ_ONLY {read_only}, STORAGE_VERSION '{STORAGE_VERSION}'"
    try:
        connection.execute(f"ATTACH {quote_literal(str(path))} AS {quote_identifier(name)} ({options})")
    except duckdb.Error as error:
        if "Unique file handle conflict" in str(error):
            raise FileInUseError(f"Another connection of this process has {path.name} open. Close it.") from None
        if "Could not set lock" not in str(error):
            raise TastebudError(f"{path} cannot be opened, and was left as it is: {error}") from None
        process = re.search(r"PID \d+", str(error))
        raise FileInUseError(
            f"{path.name} is held open by {process[0] if process else 'another process'}. "
            f"Close it there, and use `duckdb -readonly {path.name}` to look at it."
        ) from None


def read_format_version(connection: Connection, path: Path) -> int:
    """Return the format of the file at `path`. Raises TastebudError if it is foreign or newer than this release."""
    try:
        [(version,)] = connection.table("internal.format").filter("product = 'tastebud'").project("version").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        raise TastebudError(
            f"{path} was not written by tastebud, and was left as it is. Move it, or rename the dataset."
        ) from None
    if version > FORMAT_VERSION:
        raise TastebudError(
            f"{path} has format version {version}, newer than this tastebud's {FORMAT_VERSION}, "
            "and was left as it is. Upgrade tastebud."
        )
    return version
