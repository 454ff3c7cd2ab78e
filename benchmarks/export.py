"""Time the export of synthetic recommendations to each type of destination, as the only work of a run.

Usage: python -m benchmarks.export [DESTINATION...] [--rows 300000 3000000]. `postgresql` starts a temporary server with
default settings on loopback, whose CPU time is not counted.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.processes import BENCHMARKS_DIRECTORY, measure_run, start_postgresql
from benchmarks.tables import print_header, print_row
from tests.project import Project

URL_VARIABLE = "TASTEBUD_BENCHMARK_DATABASE"
DESTINATIONS = ("postgresql", "sqlite", "parquet")


def measure_export(project: Project, destination: str, row_count: int) -> None:
    """Print the costs of the export that creates the table, and of one that replaces its rows."""
    project.publish_rows([("ann", "a", 5), ("bob", "b", 4)], model="popular")
    with duckdb.connect(project.file) as connection:
        connection.execute((BENCHMARKS_DIRECTORY / "sql/export_rows.sql").read_text(), {"row_count": row_count})
    target = {"path": "out"} if destination == "parquet" else {"url_env": URL_VARIABLE}
    project.update_config(exports=[target | {"tables": ["exported_rows"]}])
    for label in ("first", "later"):
        cost = measure_run(project.directory)
        figures = cost.seconds, cost.cpu_seconds, cost.peak_bytes / 1e9
        print_row(destination, f"{row_count:,}", label, *(f"{figure:.2f}" for figure in figures))
        project.write_rows([("ann", "a", 5), ("bob", "b", 3)])  # so that the next run publishes and exports again


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destinations", nargs="*", metavar="DESTINATION", help=f"any of {', '.join(DESTINATIONS)}")
    parser.add_argument("--rows", type=int, nargs="+", default=[300_000, 3_000_000])
    options = parser.parse_args()
    if unknown_names := set(options.destinations) - set(DESTINATIONS):
        parser.error(f"there is no destination {', '.join(sorted(unknown_names))}")
    print_header("Destination", "Rows", "Export", "Wall, s", "CPU, s", "Peak, GB")
    for destination in options.destinations or DESTINATIONS:
        for row_count in options.rows:
            with ExitStack() as stack:
                database = stack.enter_context(start_postgresql()) if destination == "postgresql" else None
                os.environ[URL_VARIABLE] = database.url if database else "sqlite:///shop.db"
                measure_export(Project(Path(stack.enter_context(TemporaryDirectory()))), destination, row_count)


if __name__ == "__main__":
    main()
