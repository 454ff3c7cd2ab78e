"""Follows one dataset's file from publish to publish."""

from copy import copy
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import NamedTuple

from connectors.errors import TastebudError
from pipelines.config.dataset import DatasetConfig
from pipelines.services.status import Status, get_status
from pipelines.warehouse.connections import FileInUseError
from pipelines.warehouse.published import FileVersion, get_file_version
from pipelines.warehouse.run_log import RunLog
from pipelines.web.errors import DATASET_ERRORS
from pipelines.web.snapshot import Snapshot

STATUS_LIFETIME_SECONDS = 1


class ReaderState(NamedTuple):
    """The outcome of loading the file at `version`. While a client locks it, the previous snapshot stays."""

    version: FileVersion
    inode: int | None
    snapshot: Snapshot | None
    error: Exception | None


class DatasetReader:
    """Nothing is loaded until the first call of `get_snapshot`. Safe to use from several threads."""

    def __init__(self, dataset: DatasetConfig, config_path: Path) -> None:
        self.dataset = dataset
        self._config_path = config_path
        self.file = dataset.file
        self._state: ReaderState | None = None
        self._polled_version: FileVersion = []
        self._lock = Lock()
        self._status: tuple[object, float, Status] | None = None
        self._status_lock = Lock()

    @property
    def has_snapshot(self) -> bool:
        return bool(self._state and self._state.snapshot)

    @property
    def loaded_version(self) -> tuple[FileVersion, bool] | None:
        """Changes whenever `get_snapshot` starts to give another outcome."""
        return self._state and (self._state.version, self._state.error is None)

    def find_loaded_snapshot(self) -> Snapshot | None:
        """Return the current snapshot if that takes no loading, otherwise None."""
        state = self._state
        return state.snapshot if state and state.inode == self._get_inode() else None

    def get_snapshot(self) -> Snapshot:
        """Return the snapshot of the latest publish, loading it if necessary.

        A request never gets an earlier publish's snapshot: a publish clears the pending dismissals that it contains,
        and may have forgotten a user.

        Raises:
            TastebudError: If the file is missing, damaged, or locked by a client before it was ever loaded.
        """
        state = self._state
        if state is None or state.inode != self._get_inode():
            with self._lock:
                state = self._state
                if state is None or state.inode != self._get_inode():
                    state = self._load_file()
        if state.snapshot is None:
            assert state.error
            raise copy(state.error)  # raising the same object would lengthen its traceback each time
        return state.snapshot

    def get_run_version(self) -> object:
        """Return a value that changes with the file and whenever a run starts or ends."""
        return get_file_version(self.file), get_file_version(RunLog(self.dataset).directory)

    def get_status(self) -> Status:
        """Return the status, which is cached because reading it locks the file itself for a moment."""
        with self._status_lock:
            version = self.get_run_version()
            if not self._status or self._status[0] != version or self._status[1] < monotonic():
                status = get_status(self.dataset, self._config_path)
                self._status = version, monotonic() + STATUS_LIFETIME_SECONDS, status
            return self._status[2]

    def poll_file(self) -> None:
        """Load the file again if it has changed or could not be read for a reason that may have passed."""
        if self._state is None:
            return
        with self._lock:
            state, version = self._state, get_file_version(self.file)
            # A client that writes in place is left alone until the file is unchanged between two polls.
            is_settled = version == self._polled_version or state.inode != self._get_inode()
            self._polled_version = version
            if is_settled and (version != state.version or isinstance(state.error, FileInUseError | OSError)):
                self._load_file()

    def _load_file(self) -> ReaderState:
        version, inode = get_file_version(self.file), self._get_inode()
        previous = self._state.snapshot if self._state else None
        try:
            if inode is None and (status := self.get_status()).file_state == "missing":
                raise TastebudError(status.error)
            snapshot = Snapshot(self.dataset)
            self._state = ReaderState(version, inode, snapshot, None)
            if previous:
                snapshot.prefetch_results_of(previous)
        except FileInUseError as error:
            self._state = ReaderState(version, inode, previous, copy(error))
        except DATASET_ERRORS as error:
            self._state = ReaderState(version, inode, None, copy(error))
        return self._state

    def _get_inode(self) -> int | None:
        """A publish renames a new file into place, so it changes the inode. A client's write does not."""
        try:
            return self.file.stat().st_ino
        except OSError:
            return None
