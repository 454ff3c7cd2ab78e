"""The first run under this release migrates a format 1 project with no loss."""

import shutil
import unicodedata

import pytest

from tests.warehouse.format_1 import scenario
from tests.warehouse.format_1.conftest import extract_project, serve_sources

INTERACTIONS_QUERY = "SELECT user_id, item_id, value, occurred_at FROM interactions"
BOOKMARKS_QUERY = "SELECT user_id, url, title FROM bookmarks"
NAMED_USERS_QUERY = "SELECT user_id FROM users WHERE coalesce(try_cast(user_id AS DOUBLE) > 900, true) ORDER BY ALL"


def normalize_id(stored_id):
    return unicodedata.normalize("NFC", stored_id).removesuffix(".0")


def read_interactions(project, dataset):
    """Return the dataset's interactions as a set, with ids in their format 2 form."""
    rows = project.run_query(INTERACTIONS_QUERY, dataset=dataset)
    return {(normalize_id(user_id), normalize_id(item_id), *values) for user_id, item_id, *values in rows}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return extract_project(tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    project = extract_project(tmp_path_factory.mktemp("migrated"))
    with serve_sources():
        project.run_command("run")
    return project


def test_interactions_are_unchanged_and_ids_are_normalized(original, migrated):
    assert set(migrated.run_query(INTERACTIONS_QUERY, dataset="films")) == read_interactions(original, "films")
    assert migrated.run_query("SELECT count(*) FROM items", dataset="films") == [(46,)]


def test_forgotten_users_stay_forgotten_when_their_ids_change_form(migrated):
    assert migrated.run_query(NAMED_USERS_QUERY, dataset="films") == [("902",), ("Zoë",)]


def test_the_file_alone_keeps_users_forgotten_under_any_spelling(old_project):
    shutil.rmtree(old_project.directory / ".tastebud")
    rows = [(user, 3, 5) for user in ("José", "901", "901.0", scenario.FORGOTTEN_NFD_USER, "903")]
    old_project.write_rows(rows, "friends.csv")
    old_project.run_command("run", "films")
    assert old_project.run_query(NAMED_USERS_QUERY, dataset="films") == [("903",)]


def test_an_unpublished_forget_is_completed(original, migrated):
    original_rows = read_interactions(original, "shop")
    assert read_interactions(migrated, "shop") == {row for row in original_rows if row[0] != "c0"} != original_rows


def test_evaluate_before_the_first_run_loses_nothing(migrated, old_project):
    assert {"popular", "item_knn"} <= {row["model"] for row in old_project.read_json("evaluate", "shop")}
    old_project.run_command("run", "shop")
    assert read_interactions(old_project, "shop") == read_interactions(migrated, "shop")


def test_a_dismissal_before_the_first_run_is_applied_and_kept(old_project):
    item_id = old_project.read_json("recommend", "shop", "c1")[0]["item_id"]
    old_project.run_command("dismiss", "shop", "c1", item_id)
    assert item_id not in [row["item_id"] for row in old_project.read_json("recommend", "shop", "c1")]
    old_project.run_command("run", "shop")
    assert old_project.run_query("SELECT user_id, item_id FROM dismissals", dataset="shop") == [("c1", item_id)]


def test_a_missing_source_file_keeps_its_stored_rows(original, old_project):
    (old_project.directory / "friends.csv").unlink()
    old_project.update_config(dataset="films", model="item_knn")
    old_project.run_command("run", "films", exit_code=3)
    assert read_interactions(old_project, "films") == read_interactions(original, "films")


def test_unchanged_files_are_parsed_again_for_attributes(migrated):
    assert migrated.run_query("SELECT year FROM item_attributes WHERE item_id = '3'", dataset="films") == [(1973,)]


def test_user_tables_views_and_macros_survive(migrated):
    notes = migrated.run_query("FROM my_notes ORDER BY item_id", dataset="films")
    assert notes == [("1", "watch again"), ("2", "too long")]
    assert migrated.run_query("SELECT my_double(count(*)) FROM my_top_picks", dataset="films") == [(64,)]


@pytest.mark.parametrize(("dataset", "published_count"), [("music", 2), ("links", 1), ("unpublished", 0)])
def test_published_and_unpublished_run_records_survive(migrated, dataset, published_count):
    runs = migrated.run_query("SELECT status, published, error FROM runs ORDER BY run_id", dataset=dataset)
    *published_runs, (status, published, error), latest_run = runs
    assert published_runs == [("succeeded", True, None)] * published_count
    assert (status, published, error.partition(".")[0]) == ("failed", False, "The run ran out of memory")
    assert latest_run == ("succeeded", True, None)


def test_the_lastfm_crawl_resumes_from_its_staged_cursor(old_project):
    # Plays 300 and up are published and 100 to 299 are staged. With those deleted from the server, and one changed,
    # the result is complete only if they were kept, and exact only if they were not requested again.
    changed_play = (scenario.PLAYS[200][0], "Refetched", "Track")
    with serve_sources(plays=[*scenario.PLAYS[:101], changed_play]):
        old_project.run_command("run", "music")
    query = "SELECT epoch(played_at), title, track FROM plays JOIN items USING (item_id) ORDER BY played_at"
    assert old_project.run_query(query, dataset="music") == scenario.PLAYS


def test_the_lastfm_crawl_reads_every_listener_except_the_forgotten_one(migrated):
    expected_rows = {
        (user, artist.lower(), play_count)
        for user, artists in scenario.TOP_ARTISTS.items()
        for artist, play_count in artists.items()
        if user != scenario.FORGOTTEN_LISTENER
    }
    query = "SELECT user_id, item_id, value FROM interactions WHERE user_id != 'ann'"
    assert set(migrated.run_query(query, dataset="music")) == expected_rows


@pytest.mark.parametrize("dataset", ["links", "unpublished"])
def test_a_feed_crawl_resumes_from_its_staged_cursor(old_project, dataset):
    with serve_sources() as (_, server):
        old_project.run_command("run", dataset)
    assert set(old_project.run_query(BOOKMARKS_QUERY, dataset=dataset)) == {post[:3] for post in scenario.POSTS}
    # 304 answers a stored ETag: the feed was not downloaded again, so its rows came from the format 1 project.
    statuses = [request.status for request in server.requests if request.path.startswith("/_/feed/")]
    assert statuses.count(304) == {"links": 8, "unpublished": 5}[dataset]
    assert 200 in statuses


@pytest.mark.parametrize(
    "arguments",
    [
        ("recommend", "private", "cy"),
        ("recommend", "private", "ed"),
        ("recommend", "private", "--like", scenario.SHARED_URL),
        ("similar", "private", "--item", scenario.SHARED_URL),
        ("sql", "private", "FROM recommended_items WHERE user_id IN ('cy', 'ed')"),
        ("sql", "private", "FROM user_history WHERE user_id IN ('cy', 'ed')"),
        ("sql", "private", "FROM popular_items"),
        ("sql", "private", "FROM top_tags"),
    ],
    ids=" ".join,
)
def test_private_text_no_longer_reaches_other_users(migrated, arguments):
    rows = migrated.read_json(*arguments)
    assert rows
    assert scenario.PRIVATE_MARKER not in repr(rows)


def test_a_private_bookmark_of_a_public_page_is_not_a_shared_item(original, migrated):
    query = "SELECT item_id FROM shared_items('bob', 'di')"
    assert original.run_query(query, dataset="private") == [("https://pages.example/public",)]
    assert migrated.run_query(query, dataset="private") == []


def test_the_key_of_a_feed_is_removed_from_the_file(original, migrated):
    key = scenario.FEED_KEY.encode()
    assert key in (original.directory / "private.duckdb").read_bytes()
    assert key not in (migrated.directory / "private.duckdb").read_bytes()


def test_private_bookmarks_are_kept_for_their_owners(original, migrated):
    assert set(migrated.run_query(BOOKMARKS_QUERY, dataset="private")) == set(
        original.run_query(BOOKMARKS_QUERY, dataset="private")
    )


def test_a_second_run_finds_nothing_new(migrated):
    with serve_sources():
        assert migrated.run_command("run").output.count("nothing new") == 6
