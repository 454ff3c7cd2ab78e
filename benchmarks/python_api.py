"""Time the Python API on a published dataset.

Usage: python -m benchmarks.python_api DIRECTORY DATASET [--users 10000]
"""

import argparse
import resource
from collections.abc import Callable

import tastebud
from benchmarks.published import Sample, add_dataset_arguments, read_samples
from benchmarks.tables import print_header, print_row
from benchmarks.timing import time_call

SAMPLE_COUNT = 3


def build_calls(dataset: tastebud.Dataset, sample: Sample, user_ids: list[str]) -> dict[str, Callable[[], object]]:
    user, item, many = sample["user_id"], sample["item_id"], f"{len(user_ids):,} users"
    restrictions = {"filters": sample["filter"]} if sample["filter"] else {"tags": sample["tag"]}
    return {
        "`recommend_items`, one user": lambda: dataset.recommend_items(user),
        "`recommend_for_items`": lambda: dataset.recommend_for_items([item, sample["other_item_id"]]),
        "`find_similar_items`": lambda: dataset.find_similar_items(item),
        "`explain_recommendation`": lambda: dataset.explain_recommendation(user, sample["recommended_id"]),
        f"`recommend_items`, {many}": lambda: dataset.recommend_items(user_ids),
        f"`recommend_items`, {many}, filtered": lambda: dataset.recommend_items(user_ids, **restrictions),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--users", type=int, default=10_000, help="the size of a batch")
    options = parser.parse_args()
    dataset = tastebud.open_dataset(options.dataset, options.directory / "tastebud.toml")
    user_ids = dataset.run_query("SELECT user_id FROM users ORDER BY hash(user_id) LIMIT ?", [options.users])
    samples = read_samples(dataset.path, SAMPLE_COUNT)
    calls_by_sample = [build_calls(dataset, sample, user_ids["user_id"].to_pylist()) for sample in samples]
    print_header("Call", "First, s", "Median, s", "Its CPU, s", "Peak so far, GB")
    for name in calls_by_sample[0]:
        timings = [time_call(calls[name])[0] for calls in calls_by_sample]
        peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
        figures = timings[0].wall, *sorted(timings)[len(timings) // 2], peak_gigabytes
        print_row(name, *(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    main()
