"""The scenarios of `benchmarks.job`. Each docstring is a line of its help."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import duckdb

from benchmarks.harness import Harness
from benchmarks.processes import (
    BENCHMARKS_DIRECTORY,
    BenchmarkProject,
    Cost,
    count_flow_runs,
    get_process_tree_cpu_seconds,
    measure_command,
    start_prefect_server,
)
from benchmarks.shapes import get_ratings_path
from pipelines.config.dataset import count_available_cores

KNN = {"model": "item_knn", "similarity": "cosine", "similar_users": 0}
NEW_ROW_SHARE = 0.01


def time_defaults(harness: Harness) -> None:
    """a first run with default settings, beside the ALS peer with user similarities"""
    peer = partial(harness.run_als_peer, "--user-similarities")
    harness.compare_runs({"ALS peer": peer, "default settings": lambda: harness.create_project().run()})


def time_without_users(harness: Harness) -> None:
    """the same with no user similarities on either side"""
    runs = {"ALS peer, no user similarities": harness.run_als_peer}
    harness.compare_runs(runs | {"`similar_users = 0`": lambda: harness.create_project(similar_users=0).run()})


def time_update(harness: Harness) -> None:
    """a run after the latest 1% of rows are added, beside the ALS peer with user similarities"""
    original, copy = Path(harness.source["path"]), harness.scratch_directory / Path(harness.source["path"]).name
    (shutil.copytree if original.is_dir() else shutil.copyfile)(original, copy)
    source = harness.source | {"path": str(copy)}
    rows = duckdb.read_csv(str(get_ratings_path(harness.source)))
    shuffled = "hash(#1, #2)"
    rows = rows.order(f"timestamp, {shuffled}" if "timestamp" in rows.columns else shuffled)
    rows.limit(int(len(rows) * (1 - NEW_ROW_SHARE))).write_csv(str(get_ratings_path(source)))
    project = harness.create_project(source)
    project.run()
    snapshot = shutil.copytree(project.directory, harness.scratch_directory / "snapshot")
    rows.write_csv(str(get_ratings_path(source)))

    def run_update() -> Cost:
        shutil.rmtree(project.directory)
        shutil.copytree(snapshot, project.directory)
        return project.run()

    peer = partial(harness.run_als_peer, "--user-similarities")
    harness.compare_runs({"ALS peer": peer, "after 1% new rows": run_update, "with nothing new": project.run})
    recomputed = harness.create_project(source, model="popular")
    recomputed.run()
    project.require_equal_tables(recomputed, "interactions", "item_similarities", "user_similarities")


def time_knn(harness: Harness) -> None:
    """kNN, beside DuckDB and similaripy"""
    peer = partial(harness.run_peer, "peer_knn_job", harness.source["path"])
    harness.compare_runs({"kNN peer": peer, "kNN": lambda: harness.create_project(**KNN).run()})


def time_compilation(harness: Harness) -> None:
    """default settings, with a full and with an empty kernel cache"""

    def run_cold() -> Cost:
        return harness.create_project().run(NUMBA_CACHE_DIR=mkdtemp(dir=harness.scratch_directory))

    harness.compare_runs({"default settings": lambda: harness.create_project().run(), "compiling": run_cold})


def time_installation(harness: Harness) -> None:
    """the README's first command, in a fresh clone of the last commit"""

    def run_command() -> Cost:
        clone = Path(mkdtemp(dir=harness.scratch_directory))
        subprocess.run(["git", "clone", "--quiet", BENCHMARKS_DIRECTORY.parent, clone], check=True)
        command = re.findall(r"```sh\n(.*?)```", (clone / "README.md").read_text(), re.DOTALL)[0]
        return measure_command("sh", "-ec", command, directory=clone, env={"NUMBA_CACHE_DIR": "", "PYTHONPATH": ""})

    harness.compare_runs({"install and demo": run_command})


def time_single_run(harness: Harness) -> None:
    """one run with default settings and no peer"""
    project = harness.create_project()
    cost = project.run()
    [(row_count, recall)] = project.run_query("run_summary")
    harness.print_cost("default settings", cost, f"{row_count:,} rows" + (f", recall {recall:.3f}" if recall else ""))


def time_memory_limit(harness: Harness) -> None:
    """default settings under --memory-limit; a refusal ends the benchmark with its message"""
    limit = harness.options.memory_limit
    harness.print_cost(f'`memory_limit = "{limit}"`', harness.create_project(memory_limit=limit).run(), "")


def time_prefect(harness: Harness) -> None:
    """kNN, directly and through a Prefect server"""

    def run_knn(**env: str) -> Cost:
        return harness.create_project(**KNN).run(**env)

    with start_prefect_server(harness.scratch_directory / "prefect") as env:
        harness.compare_runs({"kNN": run_knn, "kNN, through Prefect": partial(run_knn, **env)})
        if count_flow_runs(env) < harness.options.rounds:
            sys.exit("The runs did not go through the Prefect server.")


def time_dask(harness: Harness) -> None:
    """default settings on threads and on as many Dask workers; peak memory is the driver's"""
    from distributed import LocalCluster

    projects: dict[str | None, BenchmarkProject] = {}

    def run_project(**settings: str) -> Cost:
        project = projects[settings.get("dask_scheduler")] = harness.create_project(**settings)
        cpu_seconds_before = get_process_tree_cpu_seconds()
        cost = project.run()
        return cost._replace(cpu_seconds=cost.cpu_seconds + get_process_tree_cpu_seconds() - cpu_seconds_before)

    with patch.dict(os.environ):  # the cluster exports its workers' settings, which would slow the timed runs
        cluster = LocalCluster(n_workers=count_available_cores(), threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with cluster:
        run_on_dask = partial(run_project, dask_scheduler=cluster.scheduler_address)
        harness.compare_runs({"threads": run_project, "Dask": run_on_dask})
    BenchmarkProject.require_equal_tables(*projects.values())
