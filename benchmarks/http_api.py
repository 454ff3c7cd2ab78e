"""Time the HTTP API and the dashboard's pages on a published dataset, against a server that it starts on loopback.

Run it from the repository's root: python -m benchmarks.http_api DIRECTORY DATASET
It republishes the dataset by renaming a copy of its file over it, as a run does; the content stays the same.
"""

import argparse
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from threading import Event
from time import perf_counter, sleep
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.published import Sample, add_dataset_arguments, read_samples
from benchmarks.tables import print_header, print_row
from tests.project import Project
from tests.web.server import Server, run_dashboard

SAMPLE_COUNT = 200
MAX_SECONDS_PER_ROW = 10
CONNECTION_COUNT = 4
IDLE_TIMEOUT_SECONDS = 60


def build_paths(dataset: str, sample: Sample) -> dict[str, str]:
    """Return the path of each kind of request."""
    user, item, other_item = sample["user_id"], sample["item_id"], sample["other_item_id"]
    api_requests = {
        "Stored list": ("recommendations", {"user_id": user}),
        "Newcomer's list": ("recommendations", {"like": [item, other_item]}),
        "Similar items": ("similar-items", {"item_id": item}),
        "Similar users": ("similar-users", {"user_id": user}),
    }
    if sample["tag"]:
        api_requests["List with a tag"] = ("recommendations", {"user_id": user, "tag": sample["tag"]})
    if sample["filter"]:
        api_requests["List with a new filter"] = ("recommendations", {"user_id": user, "filter": sample["filter"]})
    pages = {
        "For you": ("", {"user": user}),
        "For you, with Why? open": ("", {"user": user, "why": sample["recommended_id"]}),
        "Explore": ("explore", {"item": item}),
        "Compare users": ("compare", {"a": user}),
        "Compare items": ("compare", {"kind": "items", "a": item, "b": other_item}),
        "Try it": ("try", {"like": [item, other_item]}),
        "Health": ("health", {}),
        "Search suggestions": ("suggestions", {"field": "item", "search": sample["title"][:6]}),
    }
    return {
        name: f"/api/datasets/{dataset}/{endpoint}?{urlencode(parameters, doseq=True)}"
        for name, (endpoint, parameters) in api_requests.items()
    } | {
        name: f"/{path}?{urlencode(parameters | {'dataset': dataset}, doseq=True)}"
        for name, (path, parameters) in pages.items()
    }


def time_requests(server: Server, paths: Iterable[str], max_seconds: float = MAX_SECONDS_PER_ROW) -> list[float]:
    """Request `paths` in turn over one connection, and return the seconds that each took. Any error exits."""
    durations, deadline = [], perf_counter() + max_seconds
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        for path in paths:
            started_at = perf_counter()
            connection.request("GET", path, headers={"Authorization": f"Bearer {server.token}"})
            response = connection.getresponse()
            body = response.read()
            durations.append(perf_counter() - started_at)
            if response.status != 200 or (path.startswith("/api/") and "items" not in json.loads(body)):
                raise SystemExit(f"{path} gave {response.status}: {body[:500]!r}")
            if perf_counter() > deadline:
                break
    return durations


def wait_until_idle(server: Server) -> None:
    """Wait until the server has finished what it loads in the background."""
    process, deadline = psutil.Process(server.process.pid), perf_counter() + IDLE_TIMEOUT_SECONDS
    while process.cpu_percent(interval=0.5) > 5 and perf_counter() < deadline:
        pass


def report_latencies(server: Server, paths_by_sample: Sequence[dict[str, str]]) -> None:
    time_requests(server, paths_by_sample[0].values(), IDLE_TIMEOUT_SECONDS)
    wait_until_idle(server)
    print_header("Request", "Count", "Median, ms", "99th percentile, ms", "Server's mean CPU, ms")
    process = psutil.Process(server.process.pid)
    for name in paths_by_sample[0]:
        request_count, cpu_seconds = 5_000 if name == "Stored list" else SAMPLE_COUNT, sum(process.cpu_times()[:2])
        durations = time_requests(server, islice(cycle(paths[name] for paths in paths_by_sample), request_count))
        figures = *np.percentile(durations, [50, 99]), (sum(process.cpu_times()[:2]) - cpu_seconds) / len(durations)
        print_row(name, len(durations), *(f"{seconds * 1000:.1f}" for seconds in figures))
    print(f"\nThe server's resident memory is {process.memory_info().rss / 1e9:.2f} GB.")


def report_throughput(server: Server, paths: Sequence[str]) -> None:
    started_at = perf_counter()
    with ThreadPoolExecutor(CONNECTION_COUNT) as executor:
        results = executor.map(lambda _: time_requests(server, islice(cycle(paths), 5_000)), range(CONNECTION_COUNT))
        request_count = sum(map(len, results))
    rate = request_count / (perf_counter() - started_at)
    print(f"\nStored lists over {CONNECTION_COUNT} connections: {rate:,.0f} requests a second.\n")


def report_publishes(server: Server, file: Path, paths: Sequence[str], publish_count: int) -> None:
    """The first request after a publish waits for the new file, so the slowest request bounds the switch."""

    def generate_paths(stop_event: Event) -> Iterator[str]:
        for path in cycle(paths):
            if stop_event.wait(0.01):
                return
            yield path

    print_header("Publish", "Slowest request, ms", "Resident memory afterwards, MB")
    for number in range(1, publish_count + 1):
        replacement, stop_event = shutil.copy(file, file.with_suffix(".republished")), Event()
        with ThreadPoolExecutor(1) as executor:
            future = executor.submit(time_requests, server, generate_paths(stop_event), IDLE_TIMEOUT_SECONDS)
            Path(replacement).replace(file)
            sleep(2)
            stop_event.set()
        wait_until_idle(server)
        resident_bytes = psutil.Process(server.process.pid).memory_info().rss
        print_row(number, f"{max(future.result()) * 1000:.0f}", f"{resident_bytes / 1e6:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--publishes", type=int, default=20, help="how many times to republish the dataset")
    arguments = parser.parse_args()
    file = arguments.directory / f"{arguments.dataset}.duckdb"
    samples = read_samples(file, SAMPLE_COUNT)
    paths_by_sample = [build_paths(arguments.dataset, sample) for sample in samples]
    stored_list_paths = [paths["Stored list"] for paths in paths_by_sample]
    with run_dashboard(Project(arguments.directory)) as server:
        report_latencies(server, paths_by_sample)
        report_throughput(server, stored_list_paths)
        report_publishes(server, file, stored_list_paths, arguments.publishes)


if __name__ == "__main__":
    main()
