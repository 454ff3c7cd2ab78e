"""Time SQL look-ups and the query commands on a published dataset.

Run it from the repository's root: python -m benchmarks.lookups DIRECTORY DATASET
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

import duckdb

from benchmarks.processes import BENCHMARKS_DIRECTORY, BIN_DIRECTORY, measure_command
from benchmarks.published import Sample, add_dataset_arguments, read_samples
from benchmarks.tables import print_header, print_row

Timings = Iterator[tuple[str, float]]


def time_queries(file: Path, samples: list[Sample]) -> Timings:
    with duckdb.connect(file, read_only=True) as connection:
        for statement in connection.extract_statements((BENCHMARKS_DIRECTORY / "sql/lookups.sql").read_text()):
            for sample in samples:
                started = perf_counter()
                connection.execute(statement, {name: sample[name] for name in statement.named_parameters}).fetchall()
                yield f"`{statement.query.strip().splitlines()[-1].rstrip(';')}`", perf_counter() - started


def time_commands(directory: Path, dataset: str, samples: list[Sample]) -> Timings:
    for sample in samples:
        for name, (command, *arguments) in {
            "recommend USER": ("recommend", sample["user"]),
            "recommend --like ITEM": ("recommend", "--like", f"id:{sample['item']}"),
            "similar --item ITEM": ("similar", "--item", f"id:{sample['item']}"),
        }.items():
            yield (
                f"`{name}`",
                measure_command(BIN_DIRECTORY / "tastebud", command, dataset, *arguments, directory=directory).seconds,
            )


def print_timings(title: str, timings: Timings) -> None:
    by_name = defaultdict(list)
    for name, seconds in timings:
        by_name[name].append(seconds)
    print_header(title, "Median ms", "Slowest ms")
    for name, times in by_name.items():
        print_row(name, f"{median(times) * 1000:.0f}", f"{max(times) * 1000:.0f}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--samples", type=int, default=7, help="how many users and items to look up")
    options = parser.parse_args()
    file = options.directory / f"{options.dataset}.duckdb"
    samples = read_samples(file, options.samples, "lookup_samples")
    print_timings("Query", time_queries(file, samples))
    print_timings("Command", time_commands(options.directory, options.dataset, samples))


if __name__ == "__main__":
    main()
