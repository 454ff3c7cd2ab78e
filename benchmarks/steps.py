"""Print the CPU time of each step of a default run, and the part of it in blocks, which Dask workers can take over.

A table that is written in the background counts towards the step during which it is written.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, thread_time
from unittest.mock import patch

from benchmarks.harness import compile_kernels
from benchmarks.processes import BenchmarkProject
from benchmarks.shapes import PUBLIC_FILES, SHAPES, add_cache_option, add_data_option, prepare_source
from benchmarks.tables import print_header, print_row
from pipelines.config.loading import CONFIG_NAME, load_config
from pipelines.kernels.executor import Executor, PendingResult, Result
from pipelines.workflow.run import execute_run


class StepTimer:
    def __init__(self) -> None:
        self.block_seconds: list[float] = []
        self.rows: list[tuple[str, float, float, float]] = []

    def run_step(self, name: str, function: Callable[..., Result], *arguments: object) -> Result:
        wall_start, cpu_start, block_count = perf_counter(), process_time(), len(self.block_seconds)
        result = function(*arguments)
        seconds = perf_counter() - wall_start, process_time() - cpu_start, sum(self.block_seconds[block_count:])
        self.rows.append((name, *seconds))
        return result

    def run_block(self, function: Callable[..., Result], *arguments: object) -> Result:
        start = thread_time()
        result = function(*arguments)
        self.block_seconds.append(thread_time() - start)
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=[*SHAPES, *PUBLIC_FILES])
    add_data_option(parser)
    add_cache_option(parser)
    options, timer, submit = parser.parse_args(), StepTimer(), Executor.submit

    def submit_timed(executor: Executor, *block: object) -> PendingResult:
        return submit(executor, timer.run_block, *block)

    source = prepare_source(options.shape, options.cache, options.data)
    compile_kernels(options.cache)
    with TemporaryDirectory(dir=options.cache.absolute()) as parent, patch.object(Executor, "submit", submit_timed):
        project = BenchmarkProject(Path(parent), source)
        record = execute_run(load_config(project.directory / CONFIG_NAME).get_dataset("data"), runner=timer.run_step)
    if record.error:
        sys.exit(record.error)
    _, *columns = zip(*timer.rows, strict=True)
    print_header("Step", "Wall, s", "CPU, s", "CPU in blocks, s")
    for name, *seconds in [*timer.rows, ("total", *map(sum, columns))]:
        print_row(name, *(f"{value:.1f}" for value in seconds))


if __name__ == "__main__":
    main()
