"""The working copy that a run builds, and the rename that publishes it.

DuckDB allows a file one writer or many readers, so writing in place would make dashboards and the schedule block
each other. After the rename, readers that have the old file open keep it, and new ones get the new file.
"""

import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

from pipelines.common.files import PARTIAL_SUFFIX, PRIVATE_FILE_MODE, create_private_directory, replace_durably
from pipelines.common.sql import Connection
from pipelines.config.dataset import DatasetConfig, count_available_cores
from pipelines.warehouse import schema
from pipelines.warehouse.compaction import copy_previous_database
from pipelines.warehouse.connections import FileInUseError, attach_database, connect_database
from pipelines.warehouse.editable_tables import RowHashes, hash_editable_rows, merge_editable_rows
from pipelines.warehouse.integrity import find_damage
from pipelines.warehouse.migrations.database import migrate_database
from pipelines.warehouse.published import (
    FileVersion,
    copy_published_file,
    get_file_version,
    get_wal_path,
    lock_published_file,
)
from pipelines.warehouse.repair import repair_definitions

MAX_PUBLISH_ATTEMPTS = 10


class WorkingCopy:
    """A context manager, to be entered while holding the dataset's run lock. `open_database` creates the copy."""

    def __init__(self, dataset: DatasetConfig) -> None:
        self.dataset = dataset
        self.is_published = False
        self.notes: list[str] = []
        self.damaged_objects: frozenset[str] = frozenset()  # of the file that was copied
        self._directory = dataset.work_directory / "working_copy"
        self._neighbouring_path = dataset.file.with_name(f".{dataset.file.name}{PARTIAL_SUFFIX}")
        self._resources = ExitStack()
        self._file_numbers = count(1)
        self._writer = ThreadPoolExecutor(1)
        self._pending_write: Future[None] | None = None
        self._copied_version: FileVersion = []
        self._base_hashes: RowHashes = {}
        self._is_migrated = False

    def __enter__(self) -> Self:
        self._remove_files()  # a killed run's
        self._resources.callback(self._remove_files)
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self._writer.shutdown(cancel_futures=True)

    def open_database(self, intact_version: FileVersion | None = None) -> Connection:
        """Copy, migrate and repair the published file, with the user's own tables, or create an empty one, and connect.

        A file that still has `intact_version` is not checked for damage again.
        """
        path = self._allocate_path()
        self._checkpoint_published_wal()
        version, self._copied_version = None, []
        if self.dataset.file.exists():
            version, file_version = copy_published_file(self.dataset, path)
            self._copied_version = file_version[:1]  # a log must never outlast its file, so one counts as a change
        connection = self._connect_to(path)
        self._is_migrated = version is not None and version < schema.FORMAT_VERSION
        if version is None:
            schema.create_persistent_tables(connection)
            schema.store_format_version(connection)
        elif self._is_migrated:
            self.notes = migrate_database(connection, self.dataset.file)
        elif self._copied_version != intact_version and (damaged_objects := find_damage(connection)):
            self.damaged_objects, self.notes = damaged_objects, repair_definitions(connection, damaged_objects)
        self._base_hashes = {} if version is None else hash_editable_rows(connection)
        return connection

    def wait_for_connection(self) -> Connection:
        """Return the connection once all writes from `submit_write` have ended, or raise the first one's error."""
        if self._pending_write:
            self._pending_write.result()
        return self._connection

    def submit_write(self, write: Callable[..., None], *arguments: object) -> None:
        """Queue `write(connection, *arguments)` on a background thread. It is skipped if an earlier write fails."""
        previous_write = self._pending_write

        def run_write() -> None:
            if previous_write:
                previous_write.result()
            write(self._connection, *arguments)

        self._pending_write = self._writer.submit(run_write)
        if self.dataset.threads < count_available_cores() or self.dataset.threads == 1:  # it would exceed `threads`
            self._pending_write.result()

    def publish_file(self, *, wipe_deleted_rows: bool = False, new_file_mode: int = PRIVATE_FILE_MODE) -> None:
        """Replace the published file with this copy, keeping whatever a client wrote to it meanwhile.

        Args:
            wipe_deleted_rows: Write a fresh file, in which no bytes of deleted rows remain. A migration implies it.
            new_file_mode: The mode if there is no published file yet. An existing one keeps its own.

        Raises:
            FileInUseError: A client holds the file or keeps changing it. The call can be repeated.
        """
        for _ in range(MAX_PUBLISH_ATTEMPTS):
            if wipe_deleted_rows or self._is_migrated:
                self._compact_database()
            self.wait_for_connection().execute("CHECKPOINT").close()
            try:
                if self._replace_if_unchanged(new_file_mode):
                    return
                self._rebase_on_published_file()
            except FileInUseError:
                self._connect_to(self._path)
                raise
        raise FileInUseError(f"{self.dataset.file.name} kept changing while the run tried to publish. Run it again.")

    def _replace_if_unchanged(self, new_file_mode: int) -> bool:
        path = self._path
        if path.stat().st_dev != self.dataset.file.parent.stat().st_dev:  # a rename cannot cross file systems
            self._neighbouring_path.touch(PRIVATE_FILE_MODE)
            path = shutil.copyfile(path, self._neighbouring_path)
        with ExitStack() as read_lock:
            if self.dataset.file.exists():
                read_lock.enter_context(lock_published_file(self.dataset))
            if get_file_version(self.dataset.file) != self._copied_version:
                return False
            # Held until the run ends, so that a client that has just opened the old file cannot write to it.
            self._resources.push(read_lock.pop_all())
        try:
            replace_durably(path, self.dataset.file, new_file_mode)
        finally:
            self.is_published = not path.exists()
        return True

    def _allocate_path(self) -> Path:
        if "?" in str(self._directory.resolve()) and not self._directory.exists():
            # DuckDB takes a question mark for the start of a URL's query, and then cannot create its log.
            self._directory.symlink_to(mkdtemp(prefix="tastebud-"))
        return create_private_directory(self._directory) / f"{next(self._file_numbers)}.duckdb"

    def _connect_to(self, path: Path) -> Connection:
        self._path = path
        self._connection: Connection = connect_database(self.dataset, path, read_only=False)
        self._resources.enter_context(self._connection)
        path.chmod(PRIVATE_FILE_MODE)
        return self._connection

    def _remove_files(self) -> None:
        if self._directory.is_symlink():
            shutil.rmtree(self._directory.resolve(), ignore_errors=True)
            self._directory.unlink()
        for directory in (self._directory, self.dataset.work_directory / "spill"):
            shutil.rmtree(directory, ignore_errors=True)
        self._neighbouring_path.unlink(missing_ok=True)

    def _checkpoint_published_wal(self) -> None:
        """A crashed client's write-ahead log holds its last writes, and would make the next file unreadable."""
        wal_path = get_wal_path(self.dataset.file)
        if wal_path.exists() and not self.dataset.file.exists():
            wal_path.replace(wal_path.with_suffix(".wal.orphaned"))
        elif wal_path.exists():
            with lock_published_file(self.dataset):
                pass  # refuses a foreign file before anything is written to it
            with connect_database(self.dataset, self.dataset.file, read_only=False) as connection:
                connection.execute("CHECKPOINT")

    def _rebase_on_published_file(self) -> None:
        """Copy the changed file again, and move tastebud's tables from this copy into the new one."""
        previous_path, base_hashes = self._path, self._base_hashes
        connection = self.open_database()
        attach_database(connection, previous_path, "previous", read_only=True)
        schema.reset_rebuilt_tables(connection)
        merge_editable_rows(connection, base_hashes if self._copied_version else {})
        for table in schema.list_own_objects("TABLE").difference(schema.EDITABLE_TABLES):
            connection.execute(f"DELETE FROM {table}").table(f"previous.{table}").insert_into(table)
        connection.execute("DETACH previous")
        schema.create_public_objects(connection)
        previous_path.unlink()

    def _compact_database(self) -> None:
        previous_path = self._path
        self.wait_for_connection().execute("CHECKPOINT").close()
        connection = self._connect_to(self._allocate_path())
        attach_database(connection, previous_path, "previous", read_only=True)
        copy_previous_database(connection, self.dataset.name)
        connection.execute("DETACH previous")
        previous_path.unlink()
