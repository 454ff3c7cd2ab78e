"""A project directory, which tests use only through the config, the command and a DuckDB client."""

import csv
import json
import os
import subprocess
import sys
from contextlib import chdir

import duckdb
import tomlkit
from click.testing import CliRunner

from pipelines.cli import tastebud
from pipelines.common.files import write_atomically

COMMAND = [sys.executable, "-m", "pipelines.cli"]
RESULT_TABLES = ("interactions", "users", "items", "item_similarities", "user_similarities", "recommendations")


class Project:
    """Methods apply to the dataset `data` unless `dataset` is given."""

    def __init__(self, directory):
        self.directory = directory
        self.config = directory / "tastebud.toml"
        self.file = directory / "data.duckdb"

    def write_rows(self, rows, name="rows.csv", header=("user", "item", "rating", "timestamp")):
        with (self.directory / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header[: len(rows[0])], *rows])
        return {"type": "table", "path": name}

    def update_config(self, *sources, dataset="data", **settings):
        """Set the given keys, and the sources if there are any, and keep the rest."""
        config = tomlkit.parse(self.config.read_text()).unwrap() if self.config.exists() else {}
        keys = config.setdefault("datasets", {}).setdefault(dataset, {})
        keys |= settings | ({"sources": list(sources)} if sources else {})
        write_atomically(self.config, tomlkit.dumps(config).encode())  # a server may be reading it

    def publish_rows(self, rows, header=("user", "item", "rating", "timestamp"), **settings):
        self.update_config(self.write_rows(rows, header=header), **settings)
        return self.run_command("run")

    def run_command(self, *arguments, exit_code=0):
        """Run a command in this process, which is quick. The result has `stdout` and `stderr`."""
        with chdir(self.directory):
            result = CliRunner().invoke(tastebud, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def read_json(self, *arguments, exit_code=0):
        return json.loads(self.run_command(*arguments, "--format", "json", exit_code=exit_code).stdout)

    def spawn_command(self, *arguments, env=None, **options):
        """Start a command as a real process."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.directory, env=os.environ | (env or {}), **options)

    def run_query(self, sql, *parameters, dataset="data"):
        with duckdb.connect(self.directory / f"{dataset}.duckdb", read_only=True) as connection:
            return connection.execute(sql, parameters).fetchall()

    def execute_as_client(self, script, dataset="data"):
        with duckdb.connect(self.directory / f"{dataset}.duckdb") as connection:
            connection.execute(script)

    def read_tables(self, dataset="data"):
        with duckdb.connect(self.directory / f"{dataset}.duckdb", read_only=True) as connection:
            return {table: connection.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in RESULT_TABLES}
