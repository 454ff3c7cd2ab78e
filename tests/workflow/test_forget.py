"""`forget` removes every trace of a user, and no later run loads them again."""

import zipfile

import duckdb
import pytest

from pipelines.services.forget import list_uncleaned_locations
from tests.fakes.bookmarks import FakeBookmarks, Post
from tests.fakes.lastfm import Listener
from tests.fakes.server import Server
from tests.workflow.processes import pause_run
from tests.workflow.samples import QUICK, create_listeners, create_ratings, list_stored_files, load_dataset_config

NAME = "Zqxjkvw"  # no file holds these bytes by chance


def find_name_occurrences(project):
    """Return the files whose bytes hold NAME, and the tables that do, in which compression could hide it."""
    file_names = [
        path.name for path in list_stored_files(project) if NAME.lower().encode() in path.read_bytes().lower()
    ]
    tables = (
        project.run_query("SELECT schema_name || '.' || table_name FROM duckdb_tables()")
        if project.file.exists()
        else []
    )
    query = " UNION ".join(f"SELECT '{name}' FROM {name} t WHERE t::TEXT ILIKE '%{NAME}%'" for (name,) in tables)
    return file_names + (project.run_query(query) if tables else [])


def create_ratings_with_user(version=0):
    return [*create_ratings(version), (NAME, f"item{version}-0", 5), (NAME, f"item{version}-1", 4)]


def test_no_byte_of_the_user_remains_even_after_the_source_changes(project):
    project.publish_rows(create_ratings_with_user(), **QUICK | {"model": "user_knn"})
    assert project.file.name in find_name_occurrences(project)
    output = project.run_command("forget", "data", NAME.lower()).stdout
    assert f"Removed {NAME}" in output and str(project.directory / "rows.csv") in output and "logs" in output
    assert find_name_occurrences(project) == []
    assert len(project.run_query("FROM users")) == 4
    assert "nothing new" in project.run_command("run").stderr
    project.publish_rows(create_ratings_with_user(1))
    assert find_name_occurrences(project) == []
    project.file.unlink()
    project.run_command("run")
    assert find_name_occurrences(project) == []


def test_a_repeated_forget_removes_no_other_user(project):
    project.publish_rows([("ann", "a", 5), ("Ann", "a", 4), ("Ann", "b", 4)], schedule="0 3 * * *", **QUICK)
    assert "Removed ann" in project.run_command("forget", "data", "ann").stdout
    assert "There is no user ann" in project.run_command("forget", "data", "ann").stdout
    assert project.run_query("SELECT user_id FROM users") == [("Ann",)]
    project.run_command("forget", "data", "", exit_code=1)
    locations = list_uncleaned_locations(load_dataset_config(project), "3")
    assert locations[1].startswith("logs")  # the 3 in the schedule's line is no match


def test_a_changed_export_does_not_restore_the_user(project):
    header = ("user", "artist", "track", "timestamp")
    plays = [(user, f"Band {n % 3}", f"Song {n}", 1_700_000_000 + 99 * n) for user in ("ann", NAME) for n in range(9)]
    project.publish_rows(plays, header, **QUICK)
    assert project.run_query("SELECT count(*) FROM plays") == [(18,)]
    project.run_command("forget", "data", NAME)
    project.publish_rows(plays[1:], header)
    assert find_name_occurrences(project) == []


def test_a_listener_leaves_the_staging_log_and_the_runs_and_is_not_crawled_again(project, lastfm, monkeypatch):
    lastfm.listeners = create_listeners("bob", NAME)
    project.update_config(lastfm.create_source("ann", NAME, refresh_days=0), **QUICK)
    project.run_command("run")
    lastfm.listeners[NAME].hidden = True
    assert NAME in project.run_command("run").stderr  # a note, which the next publish stores
    project.update_config(top_n=5)
    project.run_command("run")
    project.run_command("run")  # and one that stays in the run log
    assert {".arrow", ".json"} <= {
        name[name.rindex(".") :] for name in find_name_occurrences(project) if isinstance(name, str)
    }

    assert f"{project.config.name}, line" in project.run_command("forget", "data", NAME).stdout
    assert find_name_occurrences(project) == []
    lastfm.listeners[NAME].hidden = False
    lastfm.requests.clear()
    project.run_command("run")
    assert find_name_occurrences(project) == []
    assert NAME not in {request.params.get("user") for request in lastfm.requests}


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_forget_before_the_first_publish(project, lastfm, has_rows):
    lastfm.listeners = {NAME: Listener(top_artists={"Band 0": 1}, hidden=not has_rows)}
    project.update_config(lastfm.create_source(NAME), **QUICK)
    if has_rows:
        with pause_run(project, "load") as run:
            run.kill()
    else:
        project.run_command("run")
    assert find_name_occurrences(project)
    project.run_command("forget", "data", NAME)
    assert find_name_occurrences(project) == []


def test_forget_waits_for_a_run_in_progress(published):
    published.write_rows(create_ratings_with_user(1))
    with pause_run(published, "publish") as run, published.spawn_command("forget", "data", NAME) as forget:
        assert "waiting for the run in progress" in forget.stdout.readline()
        assert run.send_request().users == 6
        assert forget.wait() == 0
    assert find_name_occurrences(published) == []


def test_a_forget_that_fails_is_finished_by_the_next_run(project, monkeypatch):
    project.publish_rows(create_ratings_with_user(), **QUICK)
    with monkeypatch.context() as patch:
        patch.setattr("pipelines.workflow.run.publish_dataset", lambda *_: 1 / 0)
        assert "next run that succeeds" in project.run_command("forget", "data", NAME, exit_code=1).stderr
    project.run_command("run")
    assert find_name_occurrences(project) == []


def test_tables_with_foreign_keys_to_themselves_and_to_each_other_survive(project):
    project.publish_rows(create_ratings_with_user(), **QUICK)
    with duckdb.connect(project.file) as client:
        client.execute("CREATE TABLE genres (id INT PRIMARY KEY, parent INT REFERENCES genres (id), twice AS (2 * id))")
        client.execute("CREATE TABLE albums (genre INT REFERENCES genres (id))")
        for row in ("3, NULL", "2, 3", "1, 2"):
            client.execute(f"INSERT INTO genres VALUES ({row})")
        client.execute("INSERT INTO albums VALUES (1)")
    project.run_command("forget", "data", NAME)
    assert find_name_occurrences(project) == []
    assert project.run_query("FROM genres, albums ORDER BY id") == [(1, 2, 2, 1), (2, 3, 4, 1), (3, None, 6, 1)]


def test_an_item_that_only_the_user_had_is_deleted_with_its_title(project):
    header = ("user", "item", "rating", "title")
    rows = [("ann", "a", 5, "Common"), (NAME, "a", 5, "Common"), (NAME, "b", 5, f"Diary of {NAME}")]
    project.publish_rows(rows, header, **QUICK)
    project.run_command("forget", "data", NAME)
    assert find_name_occurrences(project) == []
    project.publish_rows([*rows, ("bob", "a", 4, "Common")], header)
    assert project.run_query("SELECT title FROM items") == [("Common",)]
    assert find_name_occurrences(project) == []


def test_renaming_the_dataset_does_not_restore_the_user(project):
    project.publish_rows(create_ratings_with_user(), **QUICK)
    project.run_command("forget", "data", NAME)
    project.config.write_text(project.config.read_text().replace("datasets.data", "datasets.renamed"))
    project.update_config(project.write_rows([(NAME, "a", 5)], "other.csv"), dataset="unrelated", **QUICK)
    project.run_command("run")
    assert len(project.run_query("FROM users", dataset="renamed")) == 4
    assert project.run_query("SELECT user_id FROM users", dataset="unrelated") == [(NAME,)]


def test_a_tag_with_the_users_name_keeps_its_cursor(project):
    with FakeBookmarks([Post("python", "https://example.org/a"), Post("ann", "https://example.org/a")]) as service:
        project.update_config(service.create_source(tags=["python"]), **QUICK)
        project.run_command("run")
    project.run_command("forget", "data", "python")
    assert project.run_query("SELECT entity_type FROM internal.cursors WHERE name = 'python'") == [("tag",)]


def test_a_source_named_after_the_user_is_erased_once_it_leaves_the_config(project):
    with FakeBookmarks([Post(NAME, "https://example.org/a"), Post("ann", "https://example.org/a")]) as service:
        crawl = service.create_source(tags=["python"])
        feed = {"type": "bookmarks", "url": f"{service.url}/json/u:{NAME}/", "user": NAME, "requests_per_second": 0}
        project.update_config(crawl, feed, **QUICK)
        project.run_command("run")
        assert "as a source's name" in project.run_command("forget", "data", NAME).stdout
        project.update_config(crawl)
        project.run_command("run")
    assert find_name_occurrences(project) == []


def test_a_cached_download_is_named(project):
    cached = project.directory / ".tastebud" / "downloads" / "ml-latest-small.zip"
    cached.parent.mkdir(parents=True)
    with zipfile.ZipFile(cached, "w") as archive:
        archive.writestr("ml/ratings.csv", "userId,movieId,rating,timestamp\n1,1,4,99\n2,1,5,99\n")
        archive.writestr("ml/movies.csv", "movieId,title,genres\n1,Up (2009),Comedy\n")
    project.update_config({"type": "movielens", "path": "ml-latest-small"}, **QUICK)
    project.run_command("run")
    assert str(cached) in project.run_command("forget", "data", "1").stdout
    assert project.run_query("SELECT user_id FROM users") == [("2",)]


def test_forget_deletes_the_cursor_of_a_page_that_only_the_user_had(project):
    posts = [Post("ann", "https://example.org/zqxjkvw"), Post("bob", "https://example.org/kept")]
    with FakeBookmarks(posts) as service:
        project.update_config(service.create_source(tags=["python"]), **QUICK)
        project.run_command("run")
    project.run_command("forget", "data", "ann")
    assert project.run_query("SELECT name FROM internal.cursors WHERE entity_type = 'url'") == [(posts[1].url,)]


def test_forget_downloads_nothing(project):
    with Server() as mirror:
        project.update_config({"type": "movielens", "path": "ml-100k", "url": mirror.url})
        project.run_command("forget", "data", "1")
    assert mirror.requests == []
