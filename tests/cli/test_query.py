"""`recommend`, `similar` and `sql`, on a small catalogue with unusual titles."""

import csv
import io
import json

import duckdb
import pytest

from tests.project import Project

FILMS = {
    "1": ("Matrix, The (1999)", "Sci-Fi"),
    "2": ("Matrix Reloaded, The (2003)", "Sci-Fi"),
    "3": ("Alien (1979)", "Sci-Fi"),
    "4": ("Alien Nation (1988)", "Sci-Fi"),
    "5": ("Heat (1995)", "Crime"),
    "6": ("Heat, The (2013)", "Comedy"),
    "7": ("Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)", "Comedy|Romance"),
    "8": ("300 (2007)", "Action"),
    "9": ("E=2", "Action"),
    "10": ("Heat 2", "Crime"),
    "11": ("=cmd|' /C calc'!A0", "Action"),
    "12": ("\x1b[31m[bold]Red", "Action"),
    "13": ("Secret (2000)", "Comedy"),
    "14": ("Unwatched (2001)", "Comedy"),
    "15": ("Spider-Man (2002)", "Action"),
    "16": ("Spider-Man 2 (2004)", "Action"),
    "17": ("Thelma & Louise (1991)", "Drama"),
    "18": ("E.T. the Extra-Terrestrial (1982)", "Sci-Fi"),
    "300": ("Quiz Show (1994)", "Drama"),
}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("films"))
    watched = [item for item in FILMS if item != "14"]
    rows = [
        (f"U{user}", item, 3 + (user + index) % 3)
        for user in range(9)
        for index, item in enumerate(watched)
        if (user * 7 + index) % 5 < 2
    ]
    catalogue = [(item, *columns, f"https://films.example/{item}/") for item, columns in FILMS.items()]
    project.write_rows(catalogue, "films.csv", ("item", "title", "tags", "url"))
    settings = {"model": "item_knn", "top_n": 3, "hidden_items": ["secret"]}
    project.update_config(project.write_rows(rows) | {"items": "films.csv"}, **settings)
    project.run_command("run")
    return project


def list_ids(rows):
    return [row["item_id"] for row in rows]


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("The Matrix", "1"),
        ("matrix", "1"),
        ("Matrix, The (1999)", "1"),
        ("reloaded", "2"),
        ("Alien", "3"),
        ("alien 1979", "3"),
        ("Heat", "5"),
        ("the heat", "6"),
        ("amelie", "7"),
        ("Le fabuleux destin d'Amélie Poulain", "7"),
        ("title:300", "8"),
        ("id:300", "300"),
        ("4", "4"),
        ("title:reloaded", "2"),
        ("e.t.", "18"),
        ("spiderman", "15"),
        ("spider man 2", "16"),
        ("Thelma and Louise", "17"),
        ("https://films.example/3/", "3"),
        ("https://Films.example/3?utm_source=mail", "3"),
        ("films.example/3", "3"),
    ],
)
def test_typed_text_resolves_to_an_item(films, text, item):
    assert f"(id {item})" in films.run_command("similar", "data", "--item", text).stderr


def test_an_ambiguous_or_unknown_name_is_an_error_with_advice(films):
    message = films.run_command("similar", "data", "--item", "300", exit_code=1).stderr
    assert "id:300  Quiz Show (1994)" in message and "id:8  300 (2007)" in message
    assert "No item" in films.run_command("similar", "data", "--item", "%' OR 1=1", exit_code=1).stderr
    assert "blank" in films.run_command("similar", "data", "--item", " ", exit_code=1).stderr
    assert "no user" in films.run_command("similar", "data", "--user", "nobody", exit_code=1).stderr
    assert "Did you mean data?" in films.run_command("similar", "date", "--user", "U1", exit_code=1).stderr


def test_a_longer_list_starts_with_the_stored_one(films):
    stored = films.read_json("recommend", "data", "u1")
    assert list_ids(stored) == [
        item for (item,) in films.run_query("SELECT item_id FROM recommendations WHERE user_id = 'U1'")
    ]
    longer = films.read_json("recommend", "data", "U1", "-n", 8)
    assert (len(longer), list_ids(longer)[:3]) == (8, list_ids(stored))


def test_every_repeated_tag_must_hold(films):
    rows = films.read_json("recommend", "data", "--like", "1", "--tag", "Comedy", "--tag", " romance ")
    assert list_ids(rows) == ["7"]


def test_like_works_when_the_only_user_is_forgotten(project):
    project.write_rows([("a", "Alien"), ("b", "Heat")], "films.csv", ("item", "title"))
    project.update_config(project.write_rows([("ann", "a", 5)]) | {"items": "films.csv"}, model="item_knn")
    project.run_command("run")
    project.run_command("forget", "data", "ann")
    for like in ("Alien", "Alien=4"):
        assert list_ids(project.read_json("recommend", "data", "--like", like)) == ["b"]


def test_a_tag_filters_before_ranking(films):
    own = {item for (item,) in films.run_query("SELECT item_id FROM interactions WHERE user_id = 'U1'")}
    assert set(list_ids(films.read_json("recommend", "data", "U1", "--tag", "comedy"))) == {"6", "7", "14"} - own


@pytest.mark.parametrize(
    ("like", "arguments"),
    [
        ("Heat=2", "['5'], ratings := [2]"),
        ("E=2", "['9']"),
        ("E=2=4", "['9'], ratings := [4]"),
        ("Heat 2", "['10']"),
        ("Heat=.2", "['5'], ratings := [0.2]"),
        ("Heat=4,5", "['5'], ratings := [4.5]"),
    ],
)
def test_a_rating_is_split_off_only_if_the_whole_names_nothing(films, like, arguments):
    expected = films.run_query(f"SELECT item_id, score FROM recommend_for({arguments})")
    assert [(row["item_id"], row["score"]) for row in films.read_json("recommend", "data", "--like", like)] == expected


def test_the_matched_item_is_printed(films):
    assert "Matrix Reloaded, The (2003) (id 2)" in films.run_command("recommend", "data", "--like", "reload").stderr


def test_an_empty_result_names_its_cause(films):
    assert "has the tag western" in films.run_command("recommend", "data", "U1", "--tag", "western").stderr
    assert "No neighbours" in films.run_command("similar", "data", "--item", "Unwatched").stderr


def test_an_unknown_user_gets_the_popular_list_with_a_note(films):
    result = films.run_command("recommend", "data", "nobody", "--format", "json")
    assert "not a known user" in result.stderr
    assert [row["model"] for row in json.loads(result.stdout)] == ["popular"] * 3


def test_a_hidden_item_is_in_no_result(films):
    assert films.run_query("SELECT count(*) > 0 FROM interactions WHERE item_id = '13'") == [(True,)]
    for source in ("recommendations", "item_similarities", "item_weights", "recommend_for(['1', '13'], n := 99)"):
        rows = films.run_query(f"FROM {source}")
        assert rows and not any(cell in ("13", "Secret (2000)") for row in rows for cell in row)


def test_titles_stay_text_in_a_terminal_and_a_spreadsheet(films):
    query = "SELECT title, -1 AS number, '-2' AS id FROM items WHERE item_id IN ('11', '12') ORDER BY item_id"
    table = films.run_command("sql", "data", query).stdout
    assert "\x1b" not in table and r"\x1b[31m[bold]Red" in table
    films.run_command("sql", "data", query, "--output", "out.csv")
    for text in (
        films.run_command("sql", "data", query, "--format", "csv").stdout,
        films.config.with_name("out.csv").read_text(),
    ):
        assert list(csv.reader(io.StringIO(text)))[1] == ["'" + FILMS["11"][0], "-1", "-2"]


@pytest.mark.parametrize("name", ["it's.json", "out.parquet"])
def test_exports_hold_the_rows_unchanged(films, name):
    query = "SELECT title, tags FROM items ORDER BY item_id"
    films.run_command("sql", "data", query, "--output", name)
    read = duckdb.read_json if name.endswith("json") else duckdb.read_parquet
    assert read(str(films.config.with_name(name))).fetchall() == films.run_query(query)


@pytest.mark.parametrize(
    ("query", "message"), [("DELETE FROM runs", "read-only"), ("FROM nothing_here", "nothing_here")]
)
def test_a_query_that_fails_or_writes_gets_a_message(films, query, message):
    assert message in films.run_command("sql", "data", query, exit_code=1).stderr


@pytest.mark.parametrize(
    "arguments", [["recommend", "data"], ["recommend", "data", "U1", "--like", "1"], ["similar", "data"]]
)
def test_wrong_usage_exits_with_2(films, arguments):
    assert "Give either" in films.run_command(*arguments, exit_code=2).stderr


def test_a_single_user_of_counts_is_told_to_add_others_and_shown_no_rating_column(project, films):
    project.publish_rows([("ann", "a", 5)], header=("user", "item", "plays"), model="popular")
    assert "Add other people" in project.run_command("recommend", "data", "ann").stderr
    assert "predicted_rating" not in project.run_command("recommend", "data", "nobody").stdout
    assert project.read_json("recommend", "data", "nobody")[0]["predicted_rating"] is None
    assert "predicted_rating" in films.run_command("recommend", "data", "U1").stdout
