"""Times whole processes: tastebud in a project directory, a peer, and the servers that a run can use."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import duckdb
import psutil
import requests
import tenacity
import tomlkit

from tests.postgres import Database, PostgresServer, find_binary_directory

BENCHMARKS_DIRECTORY = Path(__file__).absolute().parent
BIN_DIRECTORY = Path(sys.executable).parent
NO_PREFECT_SERVER = {"PREFECT_API_URL": ""}  # a run uses Prefect only if a scenario sets this


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure_command(*command: str | Path, directory: Path, env: dict[str, str] | None = None) -> Cost:
    """Run `command` in `directory`, and exit with its output if it fails."""
    arguments = [sys.executable, BENCHMARKS_DIRECTORY / "stopwatch.py", *command]
    env = os.environ | NO_PREFECT_SERVER | (env or {})
    process = subprocess.run(arguments, cwd=directory, env=env, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{process.stderr}")
    return Cost(*json.loads(process.stdout))


def measure_run(directory: Path, env: dict[str, str] | None = None) -> Cost:
    return measure_command(BIN_DIRECTORY / "tastebud", "run", directory=directory, env=env)


class BenchmarkProject:
    """A new directory in `parent`, with one dataset."""

    def __init__(self, parent: Path, source: dict[str, str], **settings: object) -> None:
        self.directory = Path(mkdtemp(dir=parent))
        config = {"datasets": {"data": settings | {"sources": [source]}}}
        (self.directory / "tastebud.toml").write_text(tomlkit.dumps(config))

    def run(self, **env: str) -> Cost:
        return measure_run(self.directory, env)

    def run_query(self, script: str) -> list[tuple]:
        with duckdb.connect(self.directory / "data.duckdb", read_only=True) as connection:
            return connection.execute((BENCHMARKS_DIRECTORY / "sql" / f"{script}.sql").read_text()).fetchall()

    def require_equal_tables(self, other: "BenchmarkProject", *tables: str) -> None:
        """Exit if any of `tables`, or by default any result table, differs from that of `other`."""
        actual, expected = dict(self.run_query("fingerprints")), dict(other.run_query("fingerprints"))
        if different := [table for table in tables or actual if actual[table] != expected[table]]:
            sys.exit(f"These tables should be equal, and differ: {', '.join(different)}")


def get_process_tree_cpu_seconds() -> float:
    """Return the CPU time of this process and its running descendants."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


@contextmanager
def start_postgresql() -> Iterator[Database]:
    """Start a temporary server on loopback, and yield an empty database."""
    with TemporaryDirectory() as directory:
        server = PostgresServer(find_binary_directory(), Path(directory))
        server.start()
        try:
            yield server.create_database()
        finally:
            server.stop()


@contextmanager
def start_prefect_server(home: Path) -> Iterator[dict[str, str]]:
    """Start a server on loopback, and yield the environment variables that make a run use it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    env = {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
    }
    command = [str(BIN_DIRECTORY / "prefect"), "server", "start", "--no-ui", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL) as server:
        try:
            tenacity.Retrying(stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.5))(count_flow_runs, env)
            yield env
        finally:
            server.terminate()


def count_flow_runs(env: dict[str, str]) -> int:
    return int(requests.post(f"{env['PREFECT_API_URL']}/flow_runs/count", timeout=10).text)
