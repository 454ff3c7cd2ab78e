"""Runs against a real scheduler with two worker processes, all on loopback."""

import os
import pickle
import signal
import socket
import sys
import threading
from contextlib import closing
from importlib import import_module

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from distributed.comm import tcp
from numba import typeof
from scipy.sparse import random_array

from connectors.errors import TastebudError
from pipelines.distributed import broadcast, dask_executor
from pipelines.distributed.dask_executor import DaskExecutor
from pipelines.kernels.similarities import find_nearest_neighbours
from tests.kernels.reference import patch_plan
from tests.polling import wait_until
from tests.project import Project

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
SETTINGS = {"model": "item_knn", "neighbours": 5, "similar_users": 2}
# A busy machine may take seconds to connect to a scheduler that is running.
LIVE_SCHEDULER_TIMEOUT = pytest.mark.parametrize("short_timeout", ["8s"], indirect=True)
FEW_ROWS = [("ann", "a", 5), ("ann", "b", 4), ("bob", "a", 4)]


@pytest.fixture(scope="module")
def client():
    with (
        # Or LocalCluster gives up on a killed worker whose replacement is slow to start.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(n_workers=2, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2, 180)
    return client.scheduler.address


@pytest.fixture
def executor(address):
    with closing(DaskExecutor(address)) as executor:
        yield executor


@pytest.fixture
def short_timeout(request):
    with dask.config.set({"distributed.comm.timeouts.connect": getattr(request, "param", "2s")}):
        yield


@pytest.fixture(scope="module")
def ratings():
    rng = np.random.default_rng(3)
    lengths = np.minimum(2 + rng.lognormal(2.2, 1.3, 1500), 600).astype(int)
    probabilities = 1 / (np.arange(3000) + 20)
    histories = (rng.choice(3000, length, replace=False, p=probabilities / probabilities.sum()) for length in lengths)
    return [(user, item, rng.integers(1, 11) / 2) for user, items in enumerate(histories) for item in items]


@pytest.fixture(scope="module")
def local_tables(ratings, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"))
    project.publish_rows(ratings, **SETTINGS)
    return project.read_tables()


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


def count_chunks(client, executor):
    """Return how many chunks of `executor` each worker holds."""
    prefix = executor.client.id

    def count_on_worker(dask_worker):
        chunk_names = [name for name, each in dask_worker.plugins.items() if isinstance(each, broadcast.BroadcastChunk)]
        return sum(name.startswith(prefix) for name in chunk_names)

    return list(client.run(count_on_worker).values())


def test_tables_equal_the_local_ones_through_every_kind_of_block(project, address, ratings, local_tables, monkeypatch):
    patch_plan(monkeypatch, dense_count=128, symmetric_count=320)
    project.publish_rows(ratings, dask_scheduler=address, **SETTINGS)
    assert project.read_tables() == local_tables


def test_a_learned_model_gives_the_local_tables_too(project, address, ratings, tmp_path_factory):
    local, rows = Project(tmp_path_factory.mktemp("local")), [row for row in ratings if max(row[:2]) < 300]
    local.publish_rows(rows, model="blend")
    project.publish_rows(rows, model="blend", dask_scheduler=address)
    assert project.read_tables() == local.read_tables()


class KillOnThirdBlock(WorkerPlugin):
    """Kills the first worker that starts its third block."""

    def __init__(self, marker_path):
        self.marker_path, self.started_count = marker_path, 0

    def transition(self, key, start, finish, **_):
        self.started_count += finish == "executing"
        if self.started_count == 3 and not self.marker_path.exists():
            self.marker_path.touch(exist_ok=False)
            kill_process()


def test_tables_are_the_same_when_a_worker_is_killed_midway(project, client, address, ratings, local_tables):
    before = set(client.run(os.getpid).values())
    client.register_plugin(KillOnThirdBlock(project.directory / "killed"), "killer")
    project.publish_rows(ratings, dask_scheduler=address, **SETTINGS)
    client.wait_for_workers(2, 180)
    client.unregister_worker_plugin("killer")
    assert len(before & set(client.run(os.getpid).values())) == 1
    assert project.read_tables() == local_tables


def test_new_workers_receive_broadcast_data_after_all_others_died(client, executor, monkeypatch):
    monkeypatch.setattr(broadcast, "CHUNK_BYTES", 3_000)
    handle = executor.broadcast(np.arange(1_000))
    assert count_chunks(client, executor) == [len(handle.chunk_names)] * 2 and len(handle.chunk_names) >= 3
    for process in client.run(os.getpid).values():
        os.kill(process, signal.SIGKILL)
    assert executor.submit(np.sum, handle).result() == 499_500


def test_broadcast_survives_the_death_of_a_worker(client, executor):
    def kill_on_next_chunk(dask_worker):
        dask_worker.handlers["plugin-add"] = lambda plugin, name: kill_process()

    client.run(kill_on_next_chunk, workers=[next(iter(client.nthreads()))])
    assert executor.submit(str.upper, executor.broadcast("sent")).result() == "SENT"


def count_bytes_received(dask_worker):
    dask_worker.bytes_received, from_frames = 0, tcp.from_frames

    def count_frames(frames, **options):
        dask_worker.bytes_received += sum(map(len, frames))
        return from_frames(frames, **options)

    tcp.from_frames = count_frames


def test_the_matrix_is_sent_once_to_each_worker(client, executor, monkeypatch):
    matrix = random_array((400, 5000), density=0.1, format="csr", rng=0)
    sizes, send = [], executor.broadcast
    monkeypatch.setattr(executor, "broadcast", lambda data: sizes.append(len(pickle.dumps(data))) or send(data))
    client.run(count_bytes_received)
    find_nearest_neighbours(matrix, executor, measure="cosine", k=5)
    (size,) = sizes
    for received in client.run(lambda dask_worker: dask_worker.bytes_received).values():
        assert size < received < 1.2 * size


def get_numba_types(*arrays):
    return [str(typeof(array)) for array in arrays]


def test_arrays_keep_the_types_that_kernels_were_compiled_for(executor):
    record = np.dtype([("score", "f8"), ("row", "i4")], align=True)
    arrays = np.ones(3, np.int8), np.ones(100_000), np.zeros(50_000, record), np.ones((9, 9), order="F"), np.empty(0)
    assert executor.submit(get_numba_types, *arrays).result() == get_numba_types(*arrays)
    assert executor.submit(get_numba_types, *map(executor.broadcast, arrays)).result() == get_numba_types(*arrays)
    assert get_numba_types(*executor.submit(tuple, arrays).result()) == get_numba_types(*arrays)


def increment_array(numbers):
    numbers += 1
    return numbers.sum()


def test_a_block_that_changes_its_arguments_gives_the_same_when_run_again():
    block = pickle.dumps((increment_array, [np.zeros(10)]), pickle.HIGHEST_PROTOCOL)
    assert [pickle.loads(broadcast.run_block(broadcast.VERSION, block)) for _ in range(2)] == [10, 10]


def test_workers_free_released_data_and_all_data_on_disconnect(client, executor):
    executor.broadcast("dropped")
    kept = executor.broadcast("kept")
    wait_until(lambda: count_chunks(client, executor) == [1, 1])
    assert executor.submit(str.upper, kept).result() == "KEPT"
    executor.close()
    wait_until(lambda: count_chunks(client, executor) == [0, 0])


def test_a_worker_of_another_version_is_refused(executor, monkeypatch):
    monkeypatch.setattr(dask_executor, "VERSION", "0.0.1")
    with pytest.raises(TastebudError, match=r"worker has tastebud .* but the driver has 0\.0\.1"):
        executor.submit(abs, 1).result()


def test_a_package_that_a_worker_lacks_is_named(executor, tmp_path, monkeypatch):
    (tmp_path / "only_on_the_driver.py").write_text("def block(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TastebudError, match=r"lacks a package .*only_on_the_driver"):
        executor.submit(import_module("only_on_the_driver").block).result()


def run_expecting_failure(project, address):
    project.update_config(project.write_rows(FEW_ROWS), dask_scheduler=address)
    message = project.run_command("run", exit_code=1).output
    assert "Traceback" not in message and not project.file.exists()
    return message


def test_a_missing_extra_is_named(project, address, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    assert "tastebud[dask]" in run_expecting_failure(project, address)


def test_an_unreachable_scheduler_is_named(project, short_timeout):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        assert f"Could not reach a Dask scheduler at {address}" in run_expecting_failure(project, address)


@pytest.mark.parametrize("address", ["http://127.0.0.1:1", "tcp://127.0.0.1", "tcp://127.0.0.1:x", "tls://127.0.0.1:1"])
def test_an_unusable_address_is_named_and_leaves_no_thread_behind(project, address):
    before = set(threading.enumerate())
    assert "correct dask_scheduler" in run_expecting_failure(project, address)
    assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - before}


def test_a_port_that_never_answers_does_not_hang_the_run(project, short_timeout):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timed out" in run_expecting_failure(project, f"tcp://127.0.0.1:{silent.getsockname()[1]}").lower()


@LIVE_SCHEDULER_TIMEOUT
def test_an_empty_cluster_is_named(project, short_timeout):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        assert f"dask worker {cluster.scheduler_address}" in run_expecting_failure(project, cluster.scheduler_address)


@LIVE_SCHEDULER_TIMEOUT
def test_a_run_does_not_hang_when_the_last_worker_or_the_scheduler_stops(short_timeout):
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster,
        closing(DaskExecutor(cluster.scheduler_address)) as executor,
    ):
        executor.timeout = 2
        cluster.scale(0)
        wait_until(lambda: not cluster.scheduler.workers)
        block = executor.submit(abs, 1)
        with pytest.raises(TastebudError, match="no running worker"):
            block.result()
        cluster.close()
        with pytest.raises(TastebudError, match="was lost"):
            block.result()
