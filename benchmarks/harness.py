"""What the scenarios of `benchmarks.job` share: their data, their projects and their rows of the result table."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.processes import BENCHMARKS_DIRECTORY, BenchmarkProject, Cost, measure_command
from benchmarks.shapes import Source, get_ratings_path, prepare_source
from benchmarks.tables import print_row

COLUMNS = "Data", "Run", "Wall, s", "CPU, s", "CPU / wall", "Peak, GB", ""


@cache
def compile_kernels(cache_directory: Path, **settings: object) -> None:
    """Run small datasets of integer and of fractional values, so that no timed run compiles."""
    with TemporaryDirectory() as directory:
        for shape in ("1M", "few-plays"):
            BenchmarkProject(Path(directory), prepare_source(shape, cache_directory), **settings).run()


@dataclass
class Harness:
    shape: str
    options: argparse.Namespace
    scratch_directory: Path

    @property
    def source(self) -> Source:
        return prepare_source(self.shape, self.options.cache, self.options.data)

    def create_project(self, source: Source | None = None, **settings: object) -> BenchmarkProject:
        compile_kernels(self.options.cache, **settings)
        return BenchmarkProject(self.scratch_directory, source or self.source, **settings)

    def run_peer(self, module: str, input_path: str | Path, *flags: str) -> Cost:
        output_path = Path(mkdtemp(dir=self.scratch_directory), "peer.duckdb")
        command = sys.executable, "-m", f"benchmarks.{module}", input_path, output_path, *flags
        return measure_command(*command, directory=BENCHMARKS_DIRECTORY.parent)

    def run_als_peer(self, *flags: str) -> Cost:
        return self.run_peer("peer_als_job", get_ratings_path(self.source), *flags)

    def compare_runs(self, runs: dict[str, Callable[[], Cost]]) -> None:
        """Alternate `runs`, and print each one's fastest round with its speed relative to the first run."""
        rounds = [[run() for run in runs.values()] for _ in range(self.options.rounds)]
        costs = [min(samples) for samples in zip(*rounds, strict=True)]
        for index, (name, cost) in enumerate(zip(runs, costs, strict=True)):
            self.print_cost(name, cost, f"{costs[0].seconds / cost.seconds:.2f}x" if index else "")

    def print_cost(self, name: str, cost: Cost, note: str) -> None:
        figures = cost.seconds, cost.cpu_seconds, cost.cpu_seconds / cost.seconds, cost.peak_bytes / 1e9
        print_row(self.shape, name, *(f"{figure:.2f}" for figure in figures), note)
