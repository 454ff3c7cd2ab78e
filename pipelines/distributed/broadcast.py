"""Serialisation of broadcast data and blocks: the code that runs on the Dask scheduler and workers.

Data is broadcast as worker plugins, which the scheduler stores and sends once to every worker, even one that joins
later. Scattered data would be lost with the workers that hold it, and Dask drops idle replicas only to resend them.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from io import BufferedReader, BufferedWriter, BytesIO, RawIOBase
from threading import Lock
from typing import TYPE_CHECKING

from distributed import Scheduler, SchedulerPlugin, WorkerPlugin, get_worker

from connectors.errors import TastebudError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

VERSION = version("tastebud")
CHUNK_BYTES = 16 * 2**20  # a plugin must be under 2 GiB, and is copied several times in transit

_deserialization_lock = Lock()


class BroadcastChunk(WorkerPlugin):
    """A part of a pickle. After deserialisation, the first chunk holds the object as `data`."""

    data: object

    def __init__(self, content: bytes) -> None:
        self.content = content


class ChunkWriter(RawIOBase):
    """A stream that sends its bytes as chunks, so that the whole pickle is never in memory."""

    def __init__(self, send_chunk: Callable[[BroadcastChunk], str]) -> None:
        self.send_chunk = send_chunk
        self.chunk_names: list[str] = []

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        content = bytes(memoryview(data)[:CHUNK_BYTES])
        self.chunk_names.append(self.send_chunk(BroadcastChunk(content)))
        return len(content)


class ChunkReader(RawIOBase):
    """A stream over received chunks, which frees each one after reading it."""

    def __init__(self, chunks: list[BroadcastChunk]) -> None:
        self.streams = (BytesIO(vars(chunk).pop("content")) for chunk in chunks)
        self.stream = BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not (size := self.stream.readinto(buffer)) and (next_stream := next(self.streams, None)):
            self.stream = next_stream
        return size


@dataclass(eq=False)
class BroadcastHandle:
    """A reference to broadcast data. Unpickling it on a worker returns the data."""

    chunk_names: list[str]

    def __reduce__(self) -> tuple:
        return load_broadcast, (self.chunk_names,)


def send_broadcast(data: object, send_chunk: Callable[[BroadcastChunk], str]) -> BroadcastHandle:
    """Pickle `data` into chunks. `send_chunk` registers one with the cluster and returns its plugin name."""
    writer = ChunkWriter(send_chunk)
    with BufferedWriter(writer, CHUNK_BYTES) as stream:
        pickle.dump(data, stream, pickle.HIGHEST_PROTOCOL)
    return BroadcastHandle(writer.chunk_names)


def load_broadcast(chunk_names: list[str]) -> object:
    plugins = get_worker().plugins
    chunks = [chunk for name in chunk_names if isinstance(chunk := plugins[name], BroadcastChunk)]
    with _deserialization_lock:
        if not hasattr(chunks[0], "data"):
            chunks[0].data = pickle.load(BufferedReader(ChunkReader(chunks)))
    return chunks[0].data


def run_block(driver_version: str, block: bytes) -> bytes:
    """Run a pickled (function, arguments) pair, and return the pickled result.

    Plain pickles preserve the array types that kernels were compiled for, and give each retry fresh arguments.
    """
    if driver_version != VERSION:
        raise TastebudError(
            f"A Dask worker has tastebud {VERSION}, but the driver has {driver_version}. Install the same version."
        )
    function, arguments = pickle.loads(block)
    return pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)


class BroadcastCleanup(SchedulerPlugin):
    """Removes a client's chunks when it disconnects, even if it was killed. Their names start with its id."""

    name = "tastebud-broadcast-cleanup"
    idempotent = True

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        scheduler.loop.add_callback(self._remove_chunks, scheduler, client)

    async def _remove_chunks(self, scheduler: Scheduler, client: str) -> None:
        for name in [name for name in scheduler.worker_plugins if name.startswith(client)]:
            with suppress(OSError):  # a dead worker holds no chunks
                await scheduler.unregister_worker_plugin(None, name)
