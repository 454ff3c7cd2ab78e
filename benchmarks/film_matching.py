"""Time the matching of a Letterboxd export, by title and year, to a synthetic MovieLens catalogue.

Usage: python -m benchmarks.film_matching [--titles 5000]. The catalogue has 87,000 films for each 5,000 titles.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

from benchmarks.source_files import write_film_export
from pipelines.warehouse.film_matching import match_films
from tests.project import Project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=5_000)
    title_count = parser.parse_args().titles
    with TemporaryDirectory() as directory:
        project = Project(Path(directory))
        project.update_config(*write_film_export("letterboxd", project.directory, title_count), model="popular")
        project.run_command("run")
        with duckdb.connect(project.file) as connection:
            start_time = perf_counter()
            [summary] = match_films(connection).notes
            seconds = perf_counter() - start_time
            print(f"{seconds:.2f} s against {len(connection.table('items')):,} films. {summary}")


if __name__ == "__main__":
    main()
