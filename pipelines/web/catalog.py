"""The project's config and a reader for each dataset, kept up to date as files change."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, Thread

from fastapi import Request

from connectors.errors import TastebudError
from pipelines.config.loading import load_config
from pipelines.services.errors import NotFoundError
from pipelines.warehouse.published import get_file_version
from pipelines.web.access import AccessPolicy, TokenRequiredError
from pipelines.web.reader import DatasetReader
from pipelines.web.snapshot import Snapshot

POLL_INTERVAL_SECONDS = 0.25


class Catalog:
    """Raises TastebudError if the config is invalid at first. Later, the last valid config stays in use."""

    def __init__(self, config_path: Path) -> None:
        self.config_path = config_path
        self.config_version = get_file_version(config_path)
        self.config_error: str | None = None
        self._readers: dict[str, DatasetReader] = {}
        self._config_lock = Lock()
        self._load_config()

    def get_reader(self, request: Request, name: str) -> DatasetReader:
        """Return the reader of the dataset `name`.

        Raises:
            TokenRequiredError: If `request` may not read it.
            NotFoundError: If the config has no such dataset.
        """
        if name not in self._readers:  # other changes wait for the next poll, which keeps a stored list fast
            self.refresh_config()
        reader = self._readers.get(name)
        if not self.can_read(request, reader):
            raise TokenRequiredError
        if reader is None:
            try:
                self.config.get_dataset(name)
            except TastebudError as error:
                raise NotFoundError(str(error)) from None
        return self._readers[name]

    def list_readers(self, request: Request) -> list[DatasetReader]:
        """Return the readers that `request` may use, in the config's order."""
        self.refresh_config()
        return [reader for reader in self._readers.values() if self.can_read(request, reader)]

    def can_read(self, request: Request, reader: DatasetReader | None) -> bool:
        """Return whether `request` may read `reader`'s file, or the config if `reader` is None."""
        policy: AccessPolicy = request.app.state.policy
        return policy.can_read(request, reader.file if reader else self.config_path.resolve())

    def refresh_config(self) -> None:
        with self._config_lock:
            version = get_file_version(self.config_path)
            if version == self.config_version:
                return
            try:
                self._load_config()
                self.config_error = None
            except (TastebudError, OSError) as error:
                self.config_error = str(error)
            self.config_version = version

    @contextmanager
    def watch_files(self) -> Iterator[None]:
        """Poll the datasets' files in a thread, so that a new one is usually loaded before it is requested."""
        stop_event = Event()
        thread = Thread(target=self._poll_files, args=[stop_event], name="file-watcher")
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()

    def _load_config(self) -> None:
        config = load_config(self.config_path)
        readers = {}
        for name, dataset in config.datasets.items():
            reader = self._readers.get(name)
            readers[name] = reader if reader and reader.dataset == dataset else DatasetReader(dataset, self.config_path)
        self.config, self._readers = config, readers

    def _poll_files(self, stop_event: Event) -> None:
        while not stop_event.wait(POLL_INTERVAL_SECONDS):
            with suppress(OSError):  # a file was removed between two system calls
                self.refresh_config()
                for reader in self._readers.values():
                    reader.poll_file()
            if len(Snapshot.instances) > sum(reader.has_snapshot for reader in self._readers.values()):
                gc.collect()  # a traceback's reference cycle can keep a replaced snapshot, and its file, alive


def get_catalog(request: Request) -> Catalog:
    return request.app.state.catalog
