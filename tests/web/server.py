"""A real `tastebud dashboard` process on loopback. benchmarks/http_api.py uses it too."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from subprocess import Popen

import duckdb
import requests

from tests.polling import wait_until
from tests.ports import find_free_port


@dataclass
class Server:
    process: Popen
    port: int
    token: str
    output: str = ""  # set when the server stops

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def send_request(self, path, method="GET", json=None, **parameters):
        """Send a request that carries the token."""
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, self.url + path, params=parameters, json=json, headers=headers, timeout=60)

    def get_json(self, dataset, endpoint, **parameters):
        response = self.send_request(f"/api/datasets/{dataset}/{endpoint}", **parameters)
        assert response.status_code == 200, response.text
        return response.json()


def connect_writer(path):
    """Open `path` read-write, retrying while the server holds its read lock to copy the file."""

    def try_connect():
        with suppress(duckdb.IOException):
            return duckdb.connect(path)
        return None

    return wait_until(try_connect)


@contextmanager
def run_dashboard(project):
    """Yield the Server of `project` once it listens, and then stop it as Ctrl-C would."""
    port = find_free_port()
    with project.spawn_command("dashboard", "--port", port) as process, ThreadPoolExecutor(1) as executor:
        server = Server(process, port, "")
        first_line = process.stdout.readline()
        output = executor.submit(process.stdout.read)  # a full pipe would block the server
        try:
            address = re.search(rf"http://127\.0\.0\.1:{port}/\?token=(\S+)", first_line)
            assert address, first_line
            server.token = address[1]
            yield server
        finally:
            process.send_signal(signal.SIGINT)
            server.output = output.result(timeout=60)
