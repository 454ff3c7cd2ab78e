"""A run with nothing new computes nothing, copies nothing and accumulates no files."""

import time

from pipelines.workflow.run import execute_run
from tests.fakes.bookmarks import FakeBookmarks, Post
from tests.workflow.samples import QUICK, create_ratings, list_stored_files, load_dataset_config


def is_idle(project):
    before = project.file.stat()
    record = execute_run(load_dataset_config(project))
    assert record.status == "succeeded", record.error
    return "load" not in record.step_seconds and project.file.stat().st_ino == before.st_ino


def test_only_settings_that_affect_results_republish(published):
    assert is_idle(published)
    published.write_rows(create_ratings())  # saved again as it was
    assert is_idle(published)
    published.update_config(schedule="5m", threads=2)
    assert is_idle(published)
    published.update_config(top_n=2)
    assert not is_idle(published)


def test_crawls_that_reread_known_rows_are_idle_and_accumulate_no_files(project, lastfm, monkeypatch):
    monkeypatch.setattr("pipelines.warehouse.run_log.MAX_RUN_RECORDS", 2)
    lastfm.listeners["ann"].plays.append((int(time.time()) - 60, "Band 1", "Just now"))
    with FakeBookmarks([Post("ann", "https://example.org/a"), Post("bob", "https://example.org/a")]) as service:
        project.update_config(
            lastfm.create_source("ann", refresh_days=0), service.create_source(tags=["python"]), **QUICK
        )
        project.run_command("run")
        files = []
        for _ in range(4):
            lastfm.requests.clear()
            assert is_idle(project) and lastfm.list_calls("user.getTopArtists")
            files.append(len(list_stored_files(project)))
        assert files[1] == files[-1]
        lastfm.listeners["bob"].top_artists["Band 0"] += 1
        assert not is_idle(project)


def test_the_runs_table_keeps_only_the_latest(published, monkeypatch):
    monkeypatch.setattr("pipelines.workflow.publish.MAX_RUN_RECORDS", 2)
    published.run_command("run")
    published.publish_rows(create_ratings(1))
    assert published.run_query("SELECT published FROM runs ORDER BY run_id") == [(False,), (True,)]


def test_changed_code_republishes_once(published, monkeypatch):
    monkeypatch.setattr("pipelines.workflow.planning.hash_code", lambda *_: "other code")
    monkeypatch.setattr("pipelines.workflow.publish.hash_code", lambda *_: "other code")
    assert "nothing new" not in published.run_command("run").stderr
    assert "nothing new" in published.run_command("run").stderr
