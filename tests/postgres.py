"""Fixtures that run a real PostgreSQL server on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from adbc_driver_postgresql import dbapi

from tests.conftest import require_dependency
from tests.ports import find_free_port

USER = "shop_owner"
PASSWORD = "correct-horse-battery"
# PostgreSQL refuses to run as root.
SERVER_ACCOUNT = "nobody" if os.geteuid() == 0 else None


def find_binary_directory():
    """Return the directory of `pg_ctl`, or None. Debian installs it outside PATH."""
    paths = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), reverse=True)]
    return next((Path(path).resolve().parent for path in paths if path), None)


@dataclass(frozen=True)
class Database:
    url: str

    def run_query(self, statement):
        """Execute and commit one statement, and return its rows as tuples."""
        with dbapi.connect(self.url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall()


class PostgresServer:
    """A cluster in `directory` that requires PASSWORD and keeps its port across restarts."""

    def __init__(self, binary_directory, directory):
        self.binary_directory, self.directory = binary_directory, directory
        self.port = find_free_port()
        (directory / "password").write_text(PASSWORD)
        if SERVER_ACCOUNT:
            for path in (directory, directory / "password"):
                shutil.chown(path, SERVER_ACCOUNT)
        self._run_program("initdb", "-U", USER, "--pwfile=password", "--auth=password", "-E", "UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k ''"
        self._run_program("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        self._run_program("pg_ctl", "stop", "--wait", "--mode=fast")

    def get_url(self, database_name):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database_name}"

    def create_database(self):
        name = f"shop_{secrets.token_hex(4)}"
        Database(self.get_url("postgres")).run_query(f"CREATE DATABASE {name}")
        return Database(self.get_url(name))

    def _run_program(self, program, *arguments):
        environment = {"PGDATA": str(self.directory / "data"), "LC_ALL": "C"}
        command = [self.binary_directory / program, *arguments]
        result = subprocess.run(
            command, cwd=self.directory, env=environment, user=SERVER_ACCOUNT, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="session")
def postgres_server():
    binary_directory = find_binary_directory()
    require_dependency(binary_directory, "needs PostgreSQL's server programs (initdb and pg_ctl)")
    # Not under tmp_path, whose parent SERVER_ACCOUNT cannot enter.
    with tempfile.TemporaryDirectory(prefix="tastebud-postgres-") as directory:
        server = PostgresServer(binary_directory, Path(directory))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def postgres(postgres_server):
    """An empty database."""
    return postgres_server.create_database()
