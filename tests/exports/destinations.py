"""A DuckDB dataset to export, and each type of destination as its readers see it."""

import sqlite3
from contextlib import closing

import duckdb

from pipelines.config.exports import ExportConfig
from pipelines.exports.writer import write_export

TABLES = ["recommendations", "bought_together"]
URL_VARIABLE = "SHOP_DB"


def create_tables(connection, version, row_count=100):
    """Fill TABLES with `row_count` rows each, whose `version` column shows which export a reader sees."""
    for table, key in zip(TABLES, ["user_id", "item_id"], strict=True):
        rows = (
            f"SELECT (range // 10)::VARCHAR AS {key}, range % 10 AS rank, {version} AS version FROM range({row_count})"
        )
        connection.execute(f"CREATE OR REPLACE TABLE {table} AS {rows}")


class Destination:
    def __init__(self, directory, **keys):
        self.directory, self.keys = directory, keys

    def export_tables(self, connection, version, dataset_name="shop", mode=0o644, **keys):
        keys = {"tables": TABLES} | self.keys | keys
        config = ExportConfig.model_validate(keys, context={"directory": self.directory})
        return write_export(connection, config, dataset_name=dataset_name, version=str(version), mode=mode)

    def read_state(self):
        """Return (row count, lowest version, highest version) of TABLES together, read by one statement."""
        rows = " UNION ALL ".join(f"SELECT version FROM {self.quote_table(table)}" for table in TABLES)
        return self.run_query(f"SELECT count(*), min(version), max(version) FROM ({rows}) AS both_tables")[0]

    def quote_table(self, table):
        return table


class PostgresqlDestination(Destination):
    def __init__(self, directory, database):
        super().__init__(directory, url_env=URL_VARIABLE)
        self.url, self.run_query = database.url, database.run_query

    def list_tables(self):
        return {name for (name,) in self.run_query("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'")}


class SqliteDestination(Destination):
    def __init__(self, directory):
        super().__init__(directory, url_env=URL_VARIABLE)
        self.path = directory / "shop.db"
        self.url = f"sqlite:///{self.path}"

    def run_query(self, statement):
        with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def list_tables(self):
        return {name for (name,) in self.run_query("SELECT name FROM sqlite_master WHERE type = 'table'")}


class ParquetDestination(Destination):
    url = ""

    def __init__(self, directory):
        super().__init__(directory, path="out/")
        self.path = directory / "out"

    def run_query(self, statement):
        with duckdb.connect() as connection:
            return connection.execute(statement).fetchall()

    def read_state(self):
        """Read again if the version changes during the read, since two files cannot be opened at one instant."""
        link = self.path / ".tastebud.shop/current"
        while True:
            version = link.readlink()
            try:
                state = super().read_state()
            except duckdb.Error:  # DuckDB opens a file once for its metadata, and again for its rows
                if link.readlink() == version:
                    raise
            if link.readlink() == version:
                return state

    def quote_table(self, table):
        return f"'{self.path / table}.parquet'"

    def list_tables(self):
        return {path.stem for path in self.path.rglob("*.parquet")}
