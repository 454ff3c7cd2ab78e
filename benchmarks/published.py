"""What the benchmarks of a published dataset share: their arguments, and the users and items that they request."""

import argparse
from pathlib import Path

import duckdb

from benchmarks.processes import BENCHMARKS_DIRECTORY

Sample = dict[str, str]


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, help="the directory that holds tastebud.toml")
    parser.add_argument("dataset")


def read_samples(file: Path, sample_count: int, script: str = "request_samples") -> list[Sample]:
    """Return the rows of `script`, a query in benchmarks/sql whose parameter is `$n`."""
    query = (BENCHMARKS_DIRECTORY / "sql" / f"{script}.sql").read_text()
    with duckdb.connect(file, read_only=True) as connection:
        return connection.sql(query, params={"n": sample_count}).to_arrow_table().to_pylist()
