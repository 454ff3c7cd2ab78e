"""Opens a dataset's published file for reading. Any reader locks writers out, so it is held only briefly."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from connectors.errors import TastebudError
from pipelines.common.sql import Connection
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.connections import connect_database, read_format_version
from pipelines.warehouse.integrity import describe_damage, find_damage
from pipelines.warehouse.schema import FORMAT_VERSION

FileVersion = list[tuple[int, int, int]]


@contextmanager
def open_read_only(dataset: DatasetConfig) -> Iterator[Connection]:
    """Open the published file in the current format. An older one is read through a migrated copy.

    Raises:
        TastebudError: There is no file, or it is foreign, newer, unreadable or too damaged for a query.
        FileInUseError: A client holds it read-write.
    """
    with lock_published_file(dataset) as (connection, version):
        if version == FORMAT_VERSION:
            with _explain_damage(dataset, connection):
                yield connection
            return
    with open_private_copy(dataset) as connection, _explain_damage(dataset, connection):
        yield connection


@contextmanager
def _explain_damage(dataset: DatasetConfig, connection: Connection) -> Iterator[None]:
    """Raise TastebudError instead of a query's error if a client has damaged the file."""
    try:
        yield
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        if not (damaged_objects := find_damage(connection, verify_contents=False)):
            raise
        message = describe_damage(dataset.file, damaged_objects)
        raise TastebudError(f"{message} Run `tastebud run {dataset.name}` to rebuild it.") from error


@contextmanager
def lock_published_file(dataset: DatasetConfig) -> Iterator[tuple[Connection, int]]:
    """Keep writers out of the published file. Yields a read-only connection and the file's format version."""
    if not dataset.file.exists():
        raise TastebudError(
            f"There is no {dataset.file.name}: {dataset.name} has not been published yet, or its file was moved. "
            f"Run `tastebud run {dataset.name}`."
        )
    with connect_database(dataset, dataset.file, read_only=True) as connection:
        yield connection, read_format_version(connection, dataset.file)


def open_private_copy(dataset: DatasetConfig) -> Connection:
    """Return a read-only connection to an unlinked copy of the published file, which locks nothing.

    The copy has the current format, and is attached under the dataset's name. The caller closes the connection.
    """
    with TemporaryDirectory(prefix="tastebud-") as directory:
        path = Path(directory, "copy.duckdb")
        version, _ = copy_published_file(dataset, path)
        if version < FORMAT_VERSION:
            from pipelines.warehouse.migrations.database import migrate_database

            with connect_database(dataset, path, read_only=False) as connection:
                migrate_database(connection, dataset.file)
        return connect_database(dataset, path, read_only=True)


def copy_published_file(dataset: DatasetConfig, target: Path) -> tuple[int, FileVersion]:
    """Copy the published file, with any write-ahead log, to `target`. Returns its format and file versions."""
    with lock_published_file(dataset) as (_, format_version):
        file_version = get_file_version(dataset.file)
        shutil.copyfile(dataset.file, target)
        if get_wal_path(dataset.file).exists():
            shutil.copyfile(get_wal_path(dataset.file), get_wal_path(target))
    return format_version, file_version


def get_wal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def get_file_version(path: Path) -> FileVersion:
    """Return a value that changes with any write to `path` or its write-ahead log; empty if there is no file."""
    stats = [part.stat() for part in (path, get_wal_path(path)) if path.exists() and part.exists()]
    return [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats]
