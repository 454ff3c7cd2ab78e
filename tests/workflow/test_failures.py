"""Whatever fails, the last recommendations stay, and the exit code, `status` and `runs` say why."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.lastfm import KEY, FakeLastfm, create_error_response
from tests.project import Project
from tests.workflow.samples import COUNTS, QUICK, create_listeners, create_ratings, get_status


def check_failure(project, message):
    before = project.file.read_bytes()
    assert message in project.run_command("run", exit_code=1).stderr
    assert project.file.read_bytes() == before
    status = get_status(project, exit_code=1)
    assert status["status"] == "failed" and message in status["error"] and status["recommendations"]


def check_next_publish(project, message):
    project.run_command("run")
    assert get_status(project)["error"] is None
    (_, failure), (status, _) = project.run_query("SELECT status, error FROM runs ORDER BY run_id")[-2:]
    assert message in failure and status == "succeeded"


def test_a_missing_or_empty_file(published):
    source = published.directory / "rows.csv"
    source.unlink()
    check_failure(published, "rows.csv")
    for content in ("", "\n\n", "user,item,rating\n"):
        source.write_text(content)
        check_failure(published, "rows.csv")
    published.write_rows(create_ratings(1))
    check_next_publish(published, "rows.csv")


def test_a_step_that_raises(published, monkeypatch):
    published.write_rows(create_ratings(1))
    with monkeypatch.context() as patch:
        patch.setattr("pipelines.workflow.run.publish_dataset", lambda *_: 1 / 0)
        check_failure(published, "ZeroDivisionError")
    check_next_publish(published, "ZeroDivisionError")


def test_a_failure_after_the_rename_is_not_a_failed_run(published, monkeypatch):
    published.write_rows(create_ratings(1))
    monkeypatch.setattr("pipelines.warehouse.staging.StagingLog.replace_batches", lambda *_: 1 / 0)
    assert "will finish cleaning up" in published.run_command("run").stderr
    assert get_status(published)["users"] == 5


def test_a_source_that_is_down(project, lastfm, sleeps):
    project.update_config(lastfm.create_source("ann"), **QUICK)
    project.run_command("run")
    lastfm.intercept = lambda request: create_error_response(request, 11, status=503)
    check_failure(project, "lastfm")

    # Another source's changes are still published, beside the rows that the crawl gave before.
    project.update_config(lastfm.create_source("ann"), project.write_rows([("dan", "band 0", 2)], header=COUNTS))
    project.run_command("run", exit_code=3)
    assert project.run_query("SELECT user_id FROM users ORDER BY ALL") == [("ann",), ("bob",), ("cleo",), ("dan",)]
    assert get_status(project, exit_code=3)["status"] == "partial"


def test_datasets_fail_independently(project):
    project.update_config({"type": "table", "path": "missing.csv"}, dataset="broken")
    project.update_config(project.write_rows(create_ratings()), **QUICK)
    project.run_command("run", exit_code=1)
    assert [status["status"] for status in project.read_json("status", exit_code=1)] == ["failed", "succeeded"]


def test_a_full_disk(tmp_path):
    mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=40m none "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("needs to mount a small disk in a namespace of its own")
    scenario = f"from {__name__} import fill_disk; fill_disk({str(tmp_path)!r})"
    environment = os.environ | {"LASTFM_API_KEY": KEY}
    subprocess.run([*mount, sys.executable, "-c", scenario], check=True, env=environment, cwd=Path(__file__).parents[2])


def fill_disk(directory):
    project, filler_path = Project(Path(directory)), Path(directory, "filler")
    with FakeLastfm(create_listeners("bob", "cleo", "dan")) as lastfm:
        project.update_config(lastfm.create_source("bob", "cleo"), **QUICK)
        project.run_command("run")
        project.update_config(lastfm.create_source("ann", "bob", "cleo"))
        # Free space for nothing, for the crawl but not the copy, and for the copy but not the results.
        for free_bytes in (0, 200_000, project.file.stat().st_size + 200_000):
            filler_path.unlink(missing_ok=True)
            filler_path.write_bytes(bytes(shutil.disk_usage(directory).free - free_bytes))
            check_failure(project, "disk is full")
        filler_path.unlink()
        lastfm.requests.clear()
        check_next_publish(project, "disk is full")
        assert lastfm.list_calls("user.getTopArtists") == []
        assert len(project.run_query("FROM users")) == 4
