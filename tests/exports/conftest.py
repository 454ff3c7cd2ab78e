import duckdb
import pytest

from tests.exports.destinations import (
    URL_VARIABLE,
    ParquetDestination,
    PostgresqlDestination,
    SqliteDestination,
    create_tables,
)


@pytest.fixture
def source():
    """A DuckDB connection that holds version 1 of the tables."""
    with duckdb.connect() as connection:
        create_tables(connection, version=1)
        yield connection


@pytest.fixture(params=["postgresql", "sqlite", "parquet"])
def destination(request, tmp_path, monkeypatch):
    """An empty destination of each type. Parametrize it indirectly to select some."""
    if request.param == "postgresql":
        destination = PostgresqlDestination(tmp_path, request.getfixturevalue("postgres"))
    else:
        destination = {"sqlite": SqliteDestination, "parquet": ParquetDestination}[request.param](tmp_path)
    monkeypatch.setenv(URL_VARIABLE, destination.url)
    return destination
