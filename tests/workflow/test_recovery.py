"""A restored, deleted or damaged file is completed from the sources."""

import shutil

import pyarrow as pa
import pytest

from connectors.batch import PLAYS, Batch
from connectors.lastfm.connector import LastfmConnector
from pipelines.workflow.run import execute_run
from tests.fakes.bookmarks import FakeBookmarks, Post
from tests.project import Project
from tests.workflow.samples import QUICK, create_ratings, get_status, load_dataset_config


def create_posts(first, end):
    return [Post("ann", f"https://example.org/{number}", time=1_700_000_000 + number) for number in range(first, end)]


@pytest.mark.parametrize("change", ["restored", "deleted", "rows deleted"])
def test_a_crawl_fetches_what_the_file_lacks(project, change):
    with FakeBookmarks(create_posts(0, 20)) as service:
        project.update_config(service.create_source(user="ann"), **QUICK)
        project.run_command("run")
        backup = project.file.read_bytes()
        service.add_posts(*create_posts(20, 70))
        project.run_command("run")
        assert "nothing new" in project.run_command("run").stderr
        if change == "restored":
            project.file.write_bytes(backup)
        elif change == "deleted":
            project.file.unlink()
        else:
            project.execute_as_client("DELETE FROM internal.bookmarks WHERE rowid % 2 = 0")
        project.run_command("run")
    assert len(project.run_query("FROM bookmarks")) == 70


def test_crawled_rows_with_no_cursor_are_stored(project, monkeypatch):
    batch = Batch(plays=pa.table([["ann"], ["band"], ["track"], [1_700_000_000_000_000]], schema=PLAYS))
    monkeypatch.setattr(LastfmConnector, "crawl_batches", lambda *_: iter([batch]))
    project.update_config({"type": "lastfm", "users": ["ann"]}, **QUICK)
    project.run_command("run")
    assert project.run_query("SELECT user_id, track FROM plays") == [("ann", "track")]


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("intact"))
    project.publish_rows(create_ratings(), **QUICK)
    return project


@pytest.fixture
def copy(intact, tmp_path):
    return Project(shutil.copytree(intact.directory, tmp_path / "copy"))


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM internal.interactions WHERE item_key % 2 = 0",
        "DELETE FROM recommendations",
        "DELETE FROM internal.model",
        "DELETE FROM internal.partitions",
        "UPDATE internal.partitions SET state = 'x'; DROP TABLE internal.items",
        "DROP TABLE internal.sources",
        "DROP TABLE internal.manifest",
        "DROP TABLE runs; DROP TABLE evaluations",
        "DROP VIEW interactions",
        "DROP MACRO TABLE recommend_to",
        "CREATE OR REPLACE VIEW interactions AS SELECT 1",
        "CREATE OR REPLACE MACRO recommend_to(who) AS TABLE SELECT 1",
        "CREATE OR REPLACE MACRO internal.normalize_track(track) AS 1",
        "ALTER TABLE internal.sources ADD COLUMN extra INT; ALTER TABLE internal.publication ADD COLUMN extra INT",
        "ALTER TABLE internal.partitions RENAME state TO other; ALTER TABLE runs DROP COLUMN notes",
        "ALTER TABLE internal.manifest DROP COLUMN checksum",
    ],
)
def test_damage_is_reported_and_then_rebuilt(intact, copy, damage):
    copy.execute_as_client(damage)
    assert "next run" in get_status(copy, exit_code=1)["error"]
    assert "Rebuilding" in copy.run_command("run").stderr
    assert copy.read_tables() == intact.read_tables()
    assert get_status(copy)["users"] == 4


def test_a_users_column_and_a_table_that_replaced_a_view_are_kept(intact, copy):
    copy.execute_as_client("DROP VIEW users; CREATE TABLE users AS SELECT 7")
    copy.execute_as_client("ALTER TABLE dismissals ADD reason TEXT; INSERT INTO dismissals VALUES ('', '', now(), 'x')")
    assert "your table is now own_users" in copy.run_command("run").stderr
    assert copy.read_tables() == intact.read_tables()
    assert copy.run_query("SELECT #1, reason FROM own_users, dismissals") == [(7, "x")]
    assert "nothing new" in copy.run_command("run").stderr


def test_rows_that_a_client_deletes_after_the_check_are_not_published_as_intact(intact, copy):
    def run_step(name, step, *arguments):
        if name == "load":
            copy.execute_as_client("DELETE FROM internal.interactions WHERE item_key = 0")
        return step(*arguments)

    copy.update_config(neighbours=99)
    assert "internal.interactions" in execute_run(load_dataset_config(copy), runner=run_step).error
    copy.run_command("run")
    assert copy.read_tables() == intact.read_tables()


def test_changed_values_are_rebuilt(intact, copy):
    copy.execute_as_client("UPDATE internal.interactions SET value = 1")
    assert "Rebuilding" in copy.run_command("run").stderr
    assert copy.read_tables() == intact.read_tables()


def test_damaged_rows_are_not_published_without_their_source(copy):
    copy.execute_as_client("DELETE FROM internal.interactions WHERE item_key = 0")
    (copy.directory / "rows.csv").unlink()
    content = copy.file.read_bytes()
    assert "cannot be rebuilt without table rows.csv" in copy.run_command("run", exit_code=1).stderr
    assert copy.file.read_bytes() == content


@pytest.mark.parametrize("arguments", [["evaluate", "data"], ["recommend", "data", "user0"]])
def test_a_command_that_needs_a_dropped_table_says_what_to_do(copy, arguments):
    copy.execute_as_client("DROP TABLE internal.users")
    assert "dropped internal.users. Run `tastebud run data`" in copy.run_command(*arguments, exit_code=1).stderr


def test_a_users_own_table_is_not_damage(copy):
    copy.execute_as_client("CREATE TABLE mine AS FROM recommendations")
    assert "nothing new" in copy.run_command("run").stderr


def test_a_project_path_may_hold_a_question_mark(intact, tmp_path):
    project = Project(shutil.copytree(intact.directory, tmp_path / "what?"))
    project.file.unlink()
    project.run_command("run")
    assert project.read_tables() == intact.read_tables()
    project.run_command("forget", "data", "user0")
    assert get_status(project)["users"] == 3
