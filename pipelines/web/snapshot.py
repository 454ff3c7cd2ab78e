"""One version of a dataset's file, open for as long as requests use it."""

import json
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar
from weakref import WeakSet

from pipelines.common.sql import Connection, fetch_records, quote_identifier
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.dismissals import DismissalLog
from pipelines.warehouse.published import open_private_copy

Result = TypeVar("Result")
Loader = Callable[[Connection], Result]

_prefetch_executor = ThreadPoolExecutor(1, "prefetch")

log = logging.getLogger(__name__)


class Snapshot:
    """A private copy of the published file, so the server holds no lock on the file itself and never sees it change.

    The copy's disk space and memory are released when the last reference to the snapshot is dropped.

    Attributes:
        dismissal_log: The dismissals and undos that the file does not hold yet.
        published_at: When the run that published the file finished; None if a client has emptied `runs`.
        settings: The settings of that run, which may differ from the config's.
    """

    instances: ClassVar[WeakSet["Snapshot"]] = WeakSet()

    def __init__(self, dataset: DatasetConfig) -> None:
        self.dataset = dataset
        self._connection = open_private_copy(dataset)
        self.dismissal_log = DismissalLog(dataset)
        self._cache: dict[Loader, Any] = {}
        self._prefetched: set[Loader] = set()
        runs = fetch_records(self._connection, "queries/last_run")
        self.published_at: datetime | None = runs[0]["finished_at"].replace(tzinfo=UTC) if runs else None
        self.settings: dict[str, Any] = json.loads(runs[0]["settings"] or "{}") if runs else {}
        self.instances.add(self)

    @contextmanager
    def open_cursor(self) -> Iterator[Connection]:
        """Yield a connection for the calling thread alone."""
        with self._connection.cursor() as cursor:
            yield cursor.execute(f"USE {quote_identifier(self.dataset.name)}")

    def get_cached(self, load: Loader[Result]) -> Result:
        """Return the result of `load`, which is computed once for this snapshot."""
        if load not in self._cache:
            with self.open_cursor() as cursor:
                self._cache[load] = load(cursor)
        return self._cache[load]

    def find_cached(self, load: Loader[Result]) -> Result | None:
        """Return the result of `load` if it is ready. Otherwise start computing it in a thread and return None."""
        if load not in self._prefetched:
            self._prefetched.add(load)
            _prefetch_executor.submit(self._prefetch_result, load)
        return self._cache.get(load)

    def prefetch_results_of(self, previous: "Snapshot") -> None:
        """Start computing the results that `previous` has cached, since they will be requested again."""
        for load in list(previous._cache):
            self.find_cached(load)

    def _prefetch_result(self, load: Loader[object]) -> None:
        try:
            self.get_cached(load)
        except Exception:
            log.exception("%s: %s failed, so requests will query the file.", self.dataset.name, load.__name__)
