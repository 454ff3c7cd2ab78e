"""Other DuckDB clients of the file, before and during a run."""

import time

import duckdb
import pytest

from pipelines.warehouse.connections import FileInUseError
from pipelines.workflow.run import execute_run
from tests.workflow.processes import ChildProcess, open_client, pause_run
from tests.workflow.samples import create_ratings, get_status, load_dataset_config

# The distinct versions of create_ratings that the tables were computed from.
VERSIONS_QUERY = """
SELECT count(*) - 4 FROM users
UNION SELECT users - 4 FROM (FROM runs WHERE published ORDER BY run_id DESC LIMIT 1)
UNION SELECT regexp_extract(item_id, '\\d+')::INTEGER FROM (
    SELECT item_id FROM interactions
    UNION SELECT item_id FROM item_similarities
    UNION SELECT item_id FROM recommendations
)
"""
CREATE_USER_OBJECTS = """
CREATE SCHEMA mine;
CREATE TYPE mood AS ENUM ('glad', 'sad');
CREATE SEQUENCE note_ids;
CREATE TABLE notes (id INTEGER PRIMARY KEY DEFAULT nextval('note_ids'), mood mood);
CREATE TABLE mine.replies (note INTEGER);
CREATE INDEX by_note ON mine.replies (note);
INSERT INTO notes (mood) VALUES ('glad');
INSERT INTO mine.replies VALUES (1);
COMMENT ON TABLE notes IS 'Mine.';
CREATE VIEW firsts AS SELECT user_id FROM recommendations WHERE rank = 1;
CREATE MACRO twice(x) AS 2 * x;
CREATE MACRO first_for(who) AS TABLE FROM firsts WHERE user_id = who;
CREATE TABLE gone (x INTEGER);
CREATE VIEW broken AS FROM gone;
DROP TABLE gone;
"""


def test_a_reader_keeps_its_data_through_a_run(published):
    with open_client(published, read_only=True) as reader:
        published.publish_rows(create_ratings(1))
        assert reader.send_request(VERSIONS_QUERY) == [(0,)]
        assert published.run_query(VERSIONS_QUERY) == [(1,)]


def read_in_a_loop(pipe, project):
    results = []
    pipe.send("started")
    while not pipe.poll(0.2):
        results.append(project.run_query(VERSIONS_QUERY))
    pipe.send([*results, project.run_query(VERSIONS_QUERY)])


def test_readers_never_fail_or_see_a_mix_and_the_file_does_not_grow(published):
    sizes = []
    with ChildProcess(read_in_a_loop, published) as first, ChildProcess(read_in_a_loop, published) as second:
        assert first.receive_message() == second.receive_message() == "started"
        for version in range(1, 21):
            published.publish_rows(create_ratings(version))
            sizes.append(published.file.stat().st_size)
        for results in (first.send_request(), second.send_request()):
            assert {len(versions) for versions in results} == {1}
            assert results == sorted(results) and results[0] < results[-1] == [(20,)]
    assert max(sizes[10:]) <= 1.1 * max(sizes[:10])


def test_own_tables_views_and_macros_survive_runs_and_a_forget(published):
    published.execute_as_client(CREATE_USER_OBJECTS)
    published.publish_rows(create_ratings(1))
    published.run_command("forget", "data", "user0")
    published.execute_as_client("INSERT INTO notes (mood) VALUES ('sad')")
    assert published.run_query("FROM notes") == [(1, "glad"), (2, "sad")]
    assert published.run_query("SELECT twice(note), user_id FROM mine.replies, first_for('user4')") == [(2, "user4")]
    assert published.run_query("SELECT comment FROM duckdb_tables() WHERE table_name = 'notes'") == [("Mine.",)]
    assert published.run_query("SELECT index_name FROM duckdb_indexes() WHERE schema_name = 'mine'") == [("by_note",)]
    assert published.run_query("SELECT count(*) FROM duckdb_views() WHERE view_name = 'broken'") == [(1,)]


def test_a_writer_that_holds_the_file_is_named_and_the_next_run_publishes(published, no_lock_timeout):
    published.write_rows(create_ratings(1))
    with open_client(published, read_only=False) as writer:
        writer.send_request("CREATE TABLE mine AS SELECT 1")
        output = published.run_command("run", exit_code=1).stderr
        assert f"PID {writer.process.pid}" in output and "-readonly" in output
        writer.send_request()
    published.run_command("run")
    assert published.run_query(VERSIONS_QUERY) == published.run_query("FROM mine") == [(1,)]


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("step", ["load", "publish"])
def test_a_write_before_or_after_the_copy_is_kept(published, step, crashes):
    published.write_rows(create_ratings(1))
    with pause_run(published, step) as run:
        with open_client(published, read_only=False) as writer:
            writer.send_request("CREATE TABLE mine AS SELECT 1")
            if not crashes:
                writer.send_request()
        assert published.file.with_suffix(".duckdb.wal").exists() == crashes
        assert run.send_request().status == "succeeded"
    assert not published.file.with_suffix(".duckdb.wal").exists()
    assert published.run_query(VERSIONS_QUERY) == published.run_query("FROM mine") == [(1,)]


def test_the_changes_of_a_run_and_of_a_client_to_the_same_tables_are_merged(published):
    published.execute_as_client("INSERT INTO dismissals SELECT 'user0', 'item0-' || range, now() FROM range(3)")
    published.execute_as_client("CREATE TABLE mine AS SELECT 1")
    published.run_command("dismiss", "data", "user0", "item0-0", "--undo")
    published.run_command("dismiss", "data", "user0", "item0-3")
    with pause_run(published, "publish") as run:
        published.execute_as_client("UPDATE dismissals SET item_id = 'item0-4' WHERE item_id = 'item0-1'")
        published.execute_as_client("DELETE FROM runs; INSERT INTO mine VALUES (2)")
        record = run.send_request()
    assert published.run_query("SELECT item_id FROM dismissals ORDER BY ALL") == [(f"item0-{n}",) for n in (2, 3, 4)]
    assert published.run_query("SELECT run_id FROM runs") == [(record.run_id,)]
    assert published.run_query("FROM mine") == [(1,), (2,)]
    assert "nothing new" in published.run_command("run").stderr


def test_a_writer_in_the_same_process_is_reported(published, no_lock_timeout):
    with duckdb.connect(published.file):
        assert "connection of this process" in published.run_command("run", exit_code=1).stderr


def write_in_a_loop(pipe, project):
    row_count = 0
    pipe.send("started")
    while not (row_count and pipe.poll(0.3)):
        try:
            project.execute_as_client(f"INSERT INTO mine VALUES ({row_count})")
            row_count += 1
        except duckdb.IOException:
            time.sleep(0.01)  # the run holds the read lock
    pipe.send(row_count)


def test_a_client_that_keeps_writing_loses_nothing(published):
    published.execute_as_client("CREATE TABLE mine (n INTEGER)")
    with ChildProcess(write_in_a_loop, published) as writer:
        writer.receive_message()
        published.write_rows(create_ratings(1))
        record = execute_run(load_dataset_config(published))
        row_count = writer.send_request()
    assert row_count and (record.published or "kept changing" in record.error)
    assert published.run_query("FROM mine ORDER BY n") == [(n,) for n in range(row_count)]


def test_a_publish_that_a_writer_blocked_can_be_retried(published, no_lock_timeout):
    def run_step(name, step, *arguments):
        if name == "publish":
            with open_client(published, read_only=False) as writer, pytest.raises(FileInUseError):
                writer.send_request("CREATE TABLE mine AS SELECT 1")
                step(*arguments)
        return step(*arguments)

    published.write_rows(create_ratings(1))
    assert execute_run(load_dataset_config(published), runner=run_step).published
    assert published.run_query(VERSIONS_QUERY) == published.run_query("FROM mine") == [(1,)]


def test_an_orphaned_write_ahead_log_is_renamed(published):
    with open_client(published, read_only=False) as writer:
        writer.send_request("CREATE TABLE mine AS SELECT 1")
    published.file.unlink()
    published.run_command("run")
    assert published.run_query(VERSIONS_QUERY) == [(0,)]
    assert published.file.with_suffix(".duckdb.wal.orphaned").exists()


def test_runs_are_serialized(published):
    published.write_rows(create_ratings(1))
    with pause_run(published, "publish") as first:
        status = get_status(published)
        assert status["is_running"] and status["status"] == "succeeded"
        with published.spawn_command("run") as second:
            assert "waiting for the run in progress" in second.stdout.readline()
            assert first.send_request().published
            assert "nothing new" in second.stdout.read()
    assert not get_status(published)["is_running"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE internal.format SET version = version + 1", "Upgrade tastebud"),
        ("DROP TABLE internal.format", "was not written by tastebud"),
        (None, "cannot be opened"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(published, change, message):
    if change:
        published.execute_as_client(change)
    else:
        published.file.write_text("Not a database.")
    before = published.file.read_bytes(), published.file.stat().st_mtime_ns
    published.write_rows(create_ratings(1))
    for command in (["run"], ["status"], ["forget", "data", "user0"]):
        assert message in published.run_command(*command, exit_code=1).output
    assert (published.file.read_bytes(), published.file.stat().st_mtime_ns) == before
