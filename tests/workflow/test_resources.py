import re

import duckdb
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

from pipelines.kernels.executor import Executor
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow import run
from tests.workflow.samples import create_ratings


@pytest.mark.parametrize("threads", [1, 3])
def test_every_library_obeys_the_settings(project, monkeypatch, threads):
    observed, submit, publish_dataset = {}, Executor.submit, run.publish_dataset

    def observe_threads(executor, *arguments):
        observed["blas"] = max(pool["num_threads"] for pool in threadpool_info())
        observed["arrow"], observed["kernels"] = pa.cpu_count(), executor.worker_count
        return submit(executor, *arguments)

    def observe_duckdb(context, working_copy, publication):
        connection = working_copy.wait_for_connection()
        query = "SELECT current_setting('threads'), current_setting('memory_limit')"
        [(observed["duckdb"], observed["memory"])] = connection.execute(query).fetchall()
        publish_dataset(context, working_copy, publication)

    monkeypatch.setattr(Executor, "submit", observe_threads)
    monkeypatch.setattr(run, "publish_dataset", observe_duckdb)
    project.publish_rows(create_ratings(), threads=threads, memory_limit="15GB", model="item_knn")
    assert observed == dict.fromkeys(["duckdb", "blas", "arrow", "kernels"], threads) | {"memory": "3.4 GiB"}


def test_more_rows_than_positions_can_count_are_refused(project, monkeypatch):
    monkeypatch.setattr("pipelines.warehouse.keying.MAX_ROW_COUNT", 3)
    project.update_config(project.write_rows(create_ratings()))
    assert "exceed the limit of 3 rows" in project.run_command("run", exit_code=1).stderr


def test_too_low_a_memory_limit_is_refused_with_one_that_is_accepted(project):
    rows = [(item % 50, item) for item in range(5_000)]
    project.update_config(project.write_rows(rows), model="item_knn", neighbours=2_000, memory_limit="450MB")
    message = project.run_command("run", exit_code=1).stderr
    assert "5,000 rows of 50 users and 5,000 items" in message and not project.file.exists()
    project.update_config(memory_limit=re.findall(r'memory_limit = "(\w+)"', message)[0])
    project.run_command("run")


@pytest.mark.parametrize(("suffix", "refused_step"), [("csv", "ingest_source"), ("parquet", "open_database")])
def test_rows_that_exceed_the_memory_limit_are_refused_before_they_are_loaded(
    project, monkeypatch, suffix, refused_step
):
    path = project.config.with_name(f"rows.{suffix}")
    duckdb.sql(f"COPY (SELECT range % 900 AS user, range // 900 AS item FROM range(600_000)) TO '{path}'")
    project.update_config({"type": "table", "path": path.name}, memory_limit="400MB")
    monkeypatch.delattr(run if suffix == "csv" else WorkingCopy, refused_step)
    assert re.search(r"400 MB, but about [56]\d\d,\d{3} rows need more", project.run_command("run", exit_code=1).stderr)
