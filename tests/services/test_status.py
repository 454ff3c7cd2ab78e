import csv
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import timedelta

import duckdb
import pytest

from pipelines.common.records import RunRecord, get_utc_now
from pipelines.warehouse.run_log import RunLog
from tests.project import Project
from tests.workflow.samples import create_ratings, get_status, load_dataset_config

RATINGS = create_ratings()
LOCKING_CLIENT = "import duckdb, sys; connection = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("status"))
    project.publish_rows(RATINGS, model="item_knn", schedule="1d", threads=1)
    return project


@pytest.fixture
def published(template, tmp_path):
    return Project(shutil.copytree(template.config.parent, tmp_path / "copy"))


def open_run_log(project):
    return RunLog(load_dataset_config(project))


def test_a_dataset_that_never_ran_is_fine_until_it_is_overdue(project):
    project.update_config(project.write_rows(RATINGS))
    assert (get_status(project)["status"], get_status(project)["file_state"]) == ("never run", "unpublished")
    os.utime(project.config, (0, 0))
    assert "never run, but overdue" in project.run_command("status", exit_code=1).stdout


@pytest.mark.parametrize(("days_ago", "is_overdue"), [(3, True), (1, False)])
def test_a_dataset_is_overdue_once_it_has_missed_two_runs(published, days_ago, is_overdue):
    with duckdb.connect(published.file) as client:
        client.execute("UPDATE runs SET finished_at = ?", [get_utc_now() - timedelta(days=days_ago)])
    status = get_status(published, exit_code=int(is_overdue))
    assert (status["status"], status["is_overdue"]) == ("succeeded", is_overdue)
    assert (status["users"], status["file_bytes"]) == (4, published.file.stat().st_size)


def test_forget_hides_no_failed_run(published):
    source = (published.directory / "rows.csv").rename(published.directory / "moved.csv")
    published.run_command("run", exit_code=1)
    published.run_command("forget", "data", "user0")
    status = get_status(published, exit_code=1)
    assert (status["status"], status["users"]) == ("failed", 3)
    source.rename(published.directory / "rows.csv")
    published.run_command("run")
    assert get_status(published)["status"] == "succeeded"


def test_a_run_that_hangs_makes_its_dataset_overdue(published, monkeypatch):
    run_log = open_run_log(published)
    with run_log.acquire_lock():
        run_log.write_record(RunRecord())
        assert not get_status(published)["is_overdue"]
        monkeypatch.setattr("pipelines.services.status.OVERDUE_GRACE_PERIOD", -timedelta(days=3))
        assert "succeeded, but overdue, and a run is in progress" in published.run_command("status", exit_code=1).stdout


def test_a_paused_dataset_has_no_next_run_and_is_not_overdue(published, monkeypatch):
    monkeypatch.setattr("pipelines.services.status.OVERDUE_GRACE_PERIOD", -timedelta(days=3))
    monkeypatch.setattr("pipelines.services.status.read_paused_datasets", lambda _: {"data"})
    assert "next run   paused in Prefect" in published.run_command("status").stdout


def test_an_account_without_access_to_the_state_directory_sees_the_last_publish(published, monkeypatch):
    open_run_log(published).write_record(RunRecord(error="unreadable for this account"))
    monkeypatch.setattr("os.access", lambda path, *_, **__: not str(path).endswith(".tastebud"))
    status = get_status(published)
    assert (status["status"], status["users"]) == ("succeeded", 4)
    assert "only the last publish is known" in status["notes"][-1]


def test_exports_are_reported(published):
    published.update_config(exports=[{"path": "out/", "tables": ["recommendations"]}])
    published.run_command("run")
    [(name, summary)] = get_status(published)["exports"].items()
    assert f"export     {name}: {summary}" in published.run_command("status").stdout


def test_csv_holds_no_formula(published):
    open_run_log(published).write_record(RunRecord(error="=1+1", notes=["@note"], skipped={"+reason": 2}))
    [row] = csv.DictReader(published.run_command("status", "--format", "csv", exit_code=1).stdout.splitlines())
    assert (row["error"], row["notes"], row["skipped"], row["users"]) == ("'=1+1", "'@note", "'+reason: 2", "4")


def test_an_emptied_runs_table_is_explained(published):
    published.execute_as_client("DELETE FROM runs")
    assert "emptied the runs table" in published.run_command("status").stdout


@pytest.mark.parametrize("statement", ["DELETE FROM recommendations", "DROP TABLE internal.model"])
def test_a_table_that_a_client_changed_is_reported(published, statement):
    published.execute_as_client(statement)
    error = get_status(published, exit_code=1)["error"]
    assert "is damaged" in error and statement.split()[-1] in error


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.9])
def test_a_truncated_file_is_reported(published, fraction):
    os.truncate(published.file, int(published.file.stat().st_size * fraction))
    status = get_status(published, exit_code=1)
    assert (status["status"], status["file_state"]) == ("failed", "damaged")


@pytest.mark.parametrize("idle_run_count", [0, 1])
def test_a_moved_file_is_reported(published, idle_run_count):
    for _ in range(idle_run_count):
        published.run_command("run")
    published.file.unlink()
    status = get_status(published, exit_code=1)
    assert (status["status"], status["file_state"]) == ("failed", "missing")


def test_a_locked_file_is_not_a_failed_run(published, monkeypatch):
    published.run_command("run")
    monkeypatch.setattr("pipelines.warehouse.connections.attach_database.retry.stop", lambda _: True)
    command = [sys.executable, "-c", LOCKING_CLIENT, published.file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        status = get_status(published)
    assert (status["status"], status["file_state"]) == ("succeeded", "locked")
    assert f"PID {client.pid}" in status["notes"][-1]


def test_a_damaged_run_record_stops_neither_status_nor_a_publish(published):
    (open_run_log(published).directory / "9.json").write_text("invalid")
    assert get_status(published)["status"] == "succeeded"
    published.publish_rows([*RATINGS, ("user9", "item0", 5)])
    assert get_status(published)["users"] == 5


def test_a_run_that_starts_during_status_is_not_reported_as_killed(project, monkeypatch):
    project.update_config(project.write_rows(RATINGS))
    run_log, read_records = open_run_log(project), RunLog.read_records
    with ExitStack() as run:

        def start_run_and_read(*arguments):
            if not run_log.is_running():
                run.enter_context(run_log.acquire_lock())
                run_log.write_record(RunRecord())
            return read_records(*arguments)

        monkeypatch.setattr(RunLog, "read_records", start_run_and_read)
        assert get_status(project)["status"] == "never run"
