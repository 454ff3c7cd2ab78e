"""Time a run of each type of source, at its usual size and at ten times that, with the cheapest model.

Usage: python -m benchmarks.ingest [SOURCE...] [--scales 1 10]. `postgresql` starts a temporary server with default
settings, and `lastfm` a mock server, both on loopback.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import source_files as files
from benchmarks.processes import BENCHMARKS_DIRECTORY, measure_run, start_postgresql
from benchmarks.source_files import Sources
from benchmarks.tables import print_header, print_row
from tests.fakes import bookmarks
from tests.fakes.lastfm import KEY, FakeLastfm, Listener
from tests.project import Project

URL_VARIABLE = "TASTEBUD_BENCHMARK_DATABASE"
SELECT_STEP_SECONDS = """
SELECT sum(seconds) FILTER (step LIKE 'ingest%'), sum(seconds) FILTER (step = 'load')
FROM run_steps WHERE run_id = (SELECT max(run_id) FROM runs)"""


class Case(NamedTuple):
    usual_row_count: int
    provide_sources: Callable[[Path, int], AbstractContextManager[Sources]]
    table: str = ""  # the table that must have as many rows as the input, if no rows are merged


def create_file_case(row_count: int, write_files: Callable[[Path, int], Sources], table: str = "") -> Case:
    return Case(row_count, lambda *arguments: nullcontext(write_files(*arguments)), table)


def create_bookmark_case(render: Callable[[list[bookmarks.Post]], str]) -> Case:
    return create_file_case(10_000, partial(files.write_bookmark_export, render), "bookmarks")


@contextmanager
def serve_lastfm(_: Path, play_count: int) -> Iterator[Sources]:
    os.environ["LASTFM_API_KEY"] = KEY
    with FakeLastfm({"me": Listener(files.generate_plays(play_count))}) as server:
        yield [server.create_source("me", calls_per_run=1_000_000)]


@contextmanager
def serve_postgresql(_: Path, row_count: int) -> Iterator[Sources]:
    with start_postgresql() as database:
        database.run_query((BENCHMARKS_DIRECTORY / "sql/shop_events.sql").read_text().format(row_count=row_count))
        os.environ[URL_VARIABLE] = database.url
        weights = {"view": 1, "cart": 3, "purchase": 5}
        yield [{"type": "sql", "url_env": URL_VARIABLE, "query": "SELECT * FROM events", "weights": weights}]


def write_sqlite_source(directory: Path, row_count: int) -> Sources:
    files.write_sqlite_file(directory / "shop.db", row_count)
    os.environ[URL_VARIABLE] = "sqlite:///shop.db"
    return [{"type": "sql", "url_env": URL_VARIABLE, "query": "SELECT * FROM events"}]


CASES = {
    "imdb": create_file_case(500, partial(files.write_film_export, "imdb")),
    "letterboxd": create_file_case(500, partial(files.write_film_export, "letterboxd")),
    "spotify": create_file_case(50_000, files.write_spotify_export, "plays"),
    "listenbrainz": create_file_case(50_000, files.write_listenbrainz_export, "plays"),
    "lastfm": Case(30_000, serve_lastfm, "plays"),
    "bookmarks-netscape": create_bookmark_case(bookmarks.render_netscape),
    "bookmarks-pocket": create_bookmark_case(files.render_pocket_html),
    "bookmarks-csv": create_bookmark_case(files.render_pocket_csv),
    "bookmarks-json": create_bookmark_case(bookmarks.render_api_json),
    "bookmarks-xml": create_bookmark_case(bookmarks.render_api_xml),
    "xlsx": create_file_case(50_000, files.write_workbook),
    "json": create_file_case(50_000, files.write_nested_json),
    "jsonl": create_file_case(100_000, files.write_json_lines),
    "glob": create_file_case(365_000, files.write_daily_files),
    "sqlite": create_file_case(100_000, write_sqlite_source),
    "postgresql": Case(100_000, serve_postgresql),
}


def report_run(project: Project, *labels: str) -> None:
    """Run `project` as a process, and print its costs after `labels`."""
    cost = measure_run(project.directory)
    [step_seconds] = project.run_query(SELECT_STEP_SECONDS)
    print_row(*labels, *(f"{figure:.2f}" for figure in (*step_seconds, cost.cpu_seconds, cost.peak_bytes / 1e9)))


def measure_case(name: str, row_count: int) -> None:
    case = CASES[name]
    with TemporaryDirectory() as directory, case.provide_sources(Path(directory), row_count) as sources:
        project = Project(Path(directory))
        project.update_config(*sources, model="popular", similar_users=0)
        report_run(project, name, f"{row_count:,}")
        if case.table and project.run_query(f"SELECT count(*) FROM {case.table}") != [(row_count,)]:
            raise SystemExit(f"The run did not store all {row_count:,} {case.table}.")
        if name == "glob":
            files.write_day(project.directory, day=row_count // files.ROWS_PER_DAY + 1)
            report_run(project, "glob, one more file", f"{files.ROWS_PER_DAY:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--scales", type=float, nargs="+", default=[1, 10], help="multiples of the usual size")
    options = parser.parse_args()
    if unknown_names := set(options.sources) - set(CASES):
        parser.error(f"there is no source {', '.join(sorted(unknown_names))}")
    print_header("Source", "Rows", "Ingest, s", "Load, s", "Whole run, CPU s", "Peak, GB")
    for name in options.sources or CASES:
        for scale in options.scales:
            measure_case(name, round(CASES[name].usual_row_count * scale))


if __name__ == "__main__":
    main()
