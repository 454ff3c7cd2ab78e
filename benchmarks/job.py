"""Time whole runs as whole processes, each in a new directory, and print a Markdown table.

Compared runs alternate, and each one's fastest round counts. "kNN" is item cosine and `item_knn`, with no user
similarities.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import scenarios
from benchmarks.harness import COLUMNS, Harness
from benchmarks.shapes import PUBLIC_FILES, SHAPES, SMALL, add_cache_option, add_data_option
from benchmarks.tables import print_header

MEDIUM_SHAPES = ["goodbooks-10k", "gowalla", "10.7M"]
# Each with its default datasets.
SCENARIOS = {
    "defaults": (scenarios.time_defaults, MEDIUM_SHAPES),
    "no-users": (scenarios.time_without_users, MEDIUM_SHAPES),
    "update": (scenarios.time_update, ["goodbooks-10k", "10.7M"]),
    "small": (scenarios.time_defaults, [SMALL]),
    "knn": (scenarios.time_knn, ["10.7M", "26M"]),
    "compile": (scenarios.time_compilation, [SMALL]),
    "install": (scenarios.time_installation, ["demo"]),
    "scale": (scenarios.time_single_run, ["26M", "100M"]),
    "skewed": (scenarios.time_single_run, ["wide", "outlier-user", "universal-item"]),
    "memory": (scenarios.time_memory_limit, ["2M-wide"]),
    "prefect": (scenarios.time_prefect, ["100k"]),
    "dask": (scenarios.time_dask, ["10.7M"]),
}


def main() -> None:
    listing = "\n".join(f"{name:10}{run.__doc__}: {', '.join(shapes)}" for name, (run, shapes) in SCENARIOS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenarios", nargs="+", choices=SCENARIOS, metavar="SCENARIO")
    parser.add_argument("--shapes", nargs="+", choices=[*SHAPES, *PUBLIC_FILES], help="override the datasets")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory-limit", default="1500MB", help="for the memory scenario")
    add_data_option(parser)
    add_cache_option(parser)
    options = parser.parse_args()

    print_header(*COLUMNS)
    options.cache.mkdir(parents=True, exist_ok=True)
    for name in options.scenarios:
        run_scenario, shapes = SCENARIOS[name]
        for shape in options.shapes or shapes:
            # Inside the cache, because the system's temporary directory may be in memory.
            with TemporaryDirectory(dir=options.cache.absolute()) as scratch_directory:
                run_scenario(Harness(shape, options, Path(scratch_directory)))


if __name__ == "__main__":
    main()
