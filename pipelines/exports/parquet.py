"""Exports to a directory of Parquet files.

Each `NAME.parquet` is a symbolic link to `STORE/current/NAME`, and `current` is a link to a directory that holds one
version of every table. Replacing `current` therefore switches all tables at once. Stored files have no extension, so
that a recursive `*.parquet` pattern matches each table once.
"""

import glob
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from connectors.errors import TastebudError
from connectors.readers.formats import EXPORT_STORE_PREFIX
from pipelines.common.files import get_mode, sync_path
from pipelines.exports.tables import BATCH_ROW_COUNT, Marker, SourceTable, parse_marker

MARKER_KEY = b"tastebud"


class ParquetDestination:
    """A directory, which may also hold other files. A table's marker is in its file's key-value metadata."""

    def __init__(self, directory: Path, dataset_name: str, prefix: str, mode: int) -> None:
        self._directory, self._prefix, self._mode = directory, prefix, mode
        self._store = directory / f"{EXPORT_STORE_PREFIX}{dataset_name}.{prefix}".rstrip(".")
        self._current = self._store / "current"

    def read_markers(self) -> dict[str, Marker | None]:
        markers = {}
        for path in self._directory.glob(f"{glob.escape(self._prefix)}*.parquet"):
            marker = read_marker(path)
            if marker or not self._is_own_link(path):  # a damaged or deleted file in the store counts as absent
                markers[path.stem] = marker
        return markers

    def count_rows(self, table_name: str) -> int:
        return pq.read_metadata(self._get_path(table_name)).num_rows

    def replace_tables(self, tables: list[SourceTable], obsolete_names: list[str]) -> None:
        self._store.mkdir(parents=True, exist_ok=True)
        version_directory = Path(tempfile.mkdtemp(dir=self._store, prefix="version-"))
        try:
            for table in tables:
                self._write_file(table, version_directory / table.name)
            shutil.copymode(self._store, version_directory)
            sync_path(version_directory)
            if self._current.is_dir() and not self._current.is_symlink():  # a copy that followed the links
                shutil.rmtree(self._current)
            self._replace_link(self._current, Path(version_directory.name))
            for table in tables:
                if not self._is_own_link(path := self._get_path(table.name)):
                    self._replace_link(path, self._get_link_target(table.name))
            for name in obsolete_names:
                self._get_path(name).unlink()
        finally:
            self._delete_unreferenced_files()

    def _write_file(self, table: SourceTable, path: Path) -> None:
        if "/" in table.name:
            raise TastebudError(f"{table.name} is not a valid file name. Export a view with another name.")
        if (previous_path := self._get_path(table.name)).exists():
            path.touch()
            path.chmod(get_mode(previous_path))
        else:
            path.touch(self._mode)
        batches = table.relation.to_arrow_reader(BATCH_ROW_COUNT)
        schema = batches.schema.with_metadata({MARKER_KEY: table.marker.serialize_text()})
        with pq.ParquetWriter(path, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        sync_path(path)

    def _replace_link(self, link: Path, target: Path) -> None:
        temporary_link = self._store / "link"
        temporary_link.unlink(missing_ok=True)
        temporary_link.symlink_to(target)
        temporary_link.replace(link)
        sync_path(link.parent)

    def _delete_unreferenced_files(self) -> None:
        """Delete earlier versions, what a failed or killed export left, and links to tables that no longer exist."""
        for path in self._store.glob("version-*"):
            if path.resolve() != self._current.resolve():
                shutil.rmtree(path)
        for path in self._directory.glob("*.parquet"):
            if self._is_own_link(path) and not path.exists():
                path.unlink()

    def _is_own_link(self, path: Path) -> bool:
        return path.is_symlink() and path.readlink() == self._get_link_target(path.stem)

    def _get_link_target(self, table_name: str) -> Path:
        return self._current.relative_to(self._directory) / table_name

    def _get_path(self, table_name: str) -> Path:
        return self._directory / f"{table_name}.parquet"


def read_marker(path: Path) -> Marker | None:
    """Return the marker of the Parquet file at `path`, or None if it has none or cannot be read."""
    with suppress(OSError, pa.ArrowException):
        metadata = pq.read_metadata(path).metadata or {}
        return parse_marker(metadata.get(MARKER_KEY, b"").decode(errors="replace"), path.stem)
    return None
