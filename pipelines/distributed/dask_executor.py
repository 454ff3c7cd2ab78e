"""The driver's side: submits blocks to a Dask cluster, and translates its failures into error messages."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Generic
from weakref import finalize

import dask
from distributed import Client, Future, KilledWorker, Security
from distributed.comm import connect
from distributed.utils import LoopRunner
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from connectors.errors import TastebudError
from pipelines.distributed.broadcast import (
    VERSION,
    BroadcastChunk,
    BroadcastCleanup,
    BroadcastHandle,
    run_block,
    send_broadcast,
)
from pipelines.kernels.executor import Executor, Result

NO_LARGE_GRAPH_WARNING = {"distributed.admin.large-graph-warning-threshold": "1TB"}
# Registering a plugin fails if a worker dies during the call.
RETRY_ON_WORKER_LOSS = Retrying(retry=retry_if_exception_type(OSError), stop=stop_after_attempt(3), reraise=True)

log = logging.getLogger(__name__)


class DaskExecutor(Executor):
    def __init__(self, address: str, *, in_flow: bool = False) -> None:
        self.address, self._resources = address, ExitStack()
        self.timeout = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._sequence = count()
        self._released_chunks: list[str] = []
        try:
            LoopRunner().run_sync(check_connection, address, callback_timeout=2 * self.timeout)
            self.client = self._open_client(in_flow)
        except (OSError, ValueError, TypeError) as error:  # TypeError is for tls:// with no certificates
            raise TastebudError(
                f"Could not reach a Dask scheduler at {address} ({error}). Start it, or correct dask_scheduler."
            ) from error
        try:
            with self.translate_errors():
                self.client.register_plugin(BroadcastCleanup())
                self.require_worker()
                super().__init__(sum(self.client.nthreads().values()))
        except BaseException:
            self.close()
            raise
        self.max_pending = 3 * self.worker_count  # so that no thread waits while blocks and results are in transit
        log.info("  Computing on %d threads of the Dask cluster at %s", self.worker_count, address)

    def _open_client(self, in_flow: bool) -> Client:
        if not in_flow:
            return self._resources.enter_context(closing(Client(self.address, set_as_default=False)))
        from prefect_dask import DaskTaskRunner

        # Blocks are plain Dask tasks. As Prefect tasks, they would need every worker to reach the Prefect server.
        return self._resources.enter_context(DaskTaskRunner(address=self.address)).client

    def broadcast(self, data: object) -> BroadcastHandle:
        with self.translate_errors():
            while self._released_chunks:
                with suppress(OSError):  # a dead worker holds no chunks
                    self.client.unregister_worker_plugin(self._released_chunks.pop())
            handle = send_broadcast(data, self._send_chunk)
        finalize(handle, self._released_chunks.extend, handle.chunk_names)
        return handle

    def _send_chunk(self, chunk: BroadcastChunk) -> str:
        name = f"{self.client.id}-{next(self._sequence)}"
        RETRY_ON_WORKER_LOSS(self.client.register_plugin, chunk, name)
        return name

    def submit(self, function: Callable[..., Result], *arguments: object) -> "RemoteBlock[Result]":
        block = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        with self.translate_errors(), dask.config.set(NO_LARGE_GRAPH_WARNING):
            key = f"{function.__name__}-{next(self._sequence)}-{self.client.id}"
            return RemoteBlock(self, self.client.submit(run_block, VERSION, block, key=key))

    def close(self) -> None:
        self._resources.close()

    def require_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, self.timeout)
        except TimeoutError:
            raise TastebudError(
                f"The Dask scheduler at {self.address} has had no running worker for {self.timeout:g} s. "
                f"Start one with `dask worker {self.address}`, or give those that have paused more memory."
            ) from None

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise TastebudError(
                "Several Dask workers died while running the same block, possibly out of memory. See their logs."
            ) from error
        except ImportError as error:
            raise TastebudError(
                f"Part of the Dask cluster lacks a package ({error}). Install tastebud[dask] on all its machines."
            ) from error
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self.client.status != "running":
                raise TastebudError(f"The connection to the Dask cluster at {self.address} was lost.") from error
            raise


async def check_connection(address: str) -> None:
    """Connect once. A Client would hang on an unresponsive port, and one that fails can block the next."""
    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


@dataclass
class RemoteBlock(Generic[Result]):
    executor: DaskExecutor
    future: Future

    def result(self) -> Result:
        """Wait for the result. Unlike `Future.result`, raise TastebudError if the cluster has no worker left."""
        with self.executor.translate_errors():
            while True:
                with suppress(TimeoutError):
                    return pickle.loads(self.future.result(self.executor.timeout))
                self.executor.require_worker()
