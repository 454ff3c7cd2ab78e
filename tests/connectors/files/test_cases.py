"""Invented files in the shapes of real exports, added and run through the command line."""

import csv
import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from connectors.table.settings import TableSource
from tests.connectors.files.helpers import create_workbook, read_batches, to_tuples, write_file

CASES = Path(__file__).parent / "cases"
RATINGS_QUERY = "SELECT title, value FROM interactions JOIN items USING (item_id) ORDER BY occurred_at"
COUNTS_QUERY = "SELECT user_id, item_id, value FROM interactions ORDER BY ALL"


@pytest.fixture
def add_case(project):
    """Return a function that adds a case with the given options and returns the command's output."""
    shutil.copytree(CASES, project.config.parent, dirs_exist_ok=True)
    return lambda *arguments, exit_code=0: (
        project.run_command("add", "data", "table", *arguments, exit_code=exit_code).output
    )


def read_case(name, **settings):
    return read_batches(TableSource(path=str(CASES / name), **settings))[""]


def test_minus_one_as_unrated_and_entities_in_titles(project, add_case):
    arguments = ["minus-one-unrated.csv", "--item", "anime_id", "--items", "entities-in-titles.csv"]
    assert "--unrated -1" in add_case(*arguments, exit_code=1)
    add_case(*arguments, "--unrated", "-1")
    project.run_command("run")
    assert project.run_query("SELECT like_count FROM internal.items WHERE item_id = '30'") == [(0,)]
    assert project.run_query("SELECT value FROM interactions WHERE user_id = '1' AND item_id = '20'") == [(None,)]
    assert ("20",) not in project.run_query("SELECT item_id FROM recommendations WHERE user_id = '1'")
    assert "Salt & Steel" in project.run_command("similar", "data", "--item", "salt & steel").output


def test_zero_as_unrated_and_backslash_escapes(project, add_case):
    arguments = ["zero-means-unrated.csv", "--items", "backslash-quotes.csv"]
    assert "--unrated 0" in add_case(*arguments, exit_code=1)
    add_case(*arguments, "--unrated", "0")
    project.run_command("run")
    assert project.run_query("SELECT item_id FROM recommendations WHERE user_id = '1' AND rank = 1") == [
        ("0000000036",)
    ]
    assert {('The "Blue" Kettle',), ('Café Nights; "Again"',)} < set(project.run_query("SELECT title FROM items"))


def test_goodreads():
    assert to_tuples(read_case("goodreads-unrated.csv", owner="me").interactions) == [
        ("me", "11", 5, datetime(2023, 3, 21)),
        ("me", "12", 1, datetime(2023, 5, 2)),
        ("me", "13", None, datetime(2023, 6, 11)),
    ]


def test_review_headlines_are_not_titles(project, add_case):
    add_case("amazon-2023.jsonl")
    assert "disagree" in project.run_command("run").output
    assert project.run_query("SELECT title FROM items ORDER BY title") == [("B000000011",), ("B000000012",)]


def test_imdb():
    assert [row[2:] for row in to_tuples(read_case("imdb-ratings.csv", owner="me").interactions)] == [
        (4, datetime(2023, 1, 14)),
        (9, datetime(2023, 2, 20)),
        (7, datetime(2023, 3, 5)),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("letterboxd-ratings.csv", [("Glass Valley", 2), ("Glass Valley", 4.5), ("Paper Moons", 3.5)]),
        ("letterboxd-diary.csv", [("Glass Valley", 2), ("Night Orchard", None), ("Paper Moons", 3.5)]),
    ],
)
def test_letterboxd(project, add_case, name, expected):
    add_case(name, "--owner", "me")
    project.run_command("run")
    assert project.run_query(RATINGS_QUERY) == expected


@pytest.mark.parametrize("settings", [{}, {"user": "1", "item": "2", "value": "3"}])
def test_recbole(settings):
    batch = read_case("recbole.inter", **settings)
    assert [row[:3] for row in to_tuples(batch.interactions)] == [("1", "11", 4), ("1", "12", 2), ("2", "11", 5)]
    assert batch.interactions["occurred_at"][0].as_py() == datetime(1997, 12, 4, 15, 40)


def test_a_guest_is_skipped_and_a_return_is_subtracted(project, add_case):
    add_case("retail-returns.csv", "--item", "StockCode")
    assert "line 5" in project.run_command("run").output
    assert project.run_query(COUNTS_QUERY) == [("501", "10001A", 4), ("501", "10002", 2), ("502", "10002", 3)]
    assert list(project.run_query("SELECT skipped FROM runs")[0][0].values()) == [1]


@pytest.mark.parametrize("name", ["retail-negative.csv", "retail-negative.xlsx"])
def test_a_negative_quantity_is_subtracted(project, add_case, name):
    rows = csv.reader((CASES / "retail-negative.csv").read_text().splitlines())
    cells = [[int(cell) if cell.lstrip("-").isdecimal() else cell for cell in row] for row in rows]
    write_file(project.config.parent / "retail-negative.xlsx", create_workbook(Orders=cells))
    add_case(name, "--item", "StockCode")
    project.run_command("run")
    assert project.run_query(COUNTS_QUERY) == [("501", "10001A", 4), ("502", "10002", 3)]


def test_workbook():
    assert to_tuples(read_case("retail.xlsx").interactions) == [("501", "10001A", 6, None), ("502", "10002", 3, None)]


@pytest.mark.parametrize(
    ("name", "user", "times", "skipped"),
    [
        ("spotify-history.json", "spotify-history", ["2022-09-21 00:02", "2022-09-21 00:06"], {}),
        ("spotify-extended.json", "ann", ["2024-01-15 10:00", "2024-01-15 12:00"], {"blank item": 1}),
        ("spotify-extended.jsonl", "ann", ["2024-01-15 10:00", "2024-01-15 12:00"], {"blank item": 1}),
        ("listenbrainz.jsonl", "ann", ["2021-01-31 12:34", "2021-01-31 12:35"], {}),
        ("ghan-pages.json", "ann", ["2021-01-31 12:34", "2021-01-31 12:35"], {}),
    ],
)
def test_listening_histories(name, user, times, skipped):
    batch, (first_time, second_time) = read_case(name), map(datetime.fromisoformat, times)
    assert to_tuples(batch.plays) == [
        (user, "the marsh owls", "Dusk", first_time),
        (user, "dj kettle", "Steam", second_time),
    ]
    assert batch.items["title"].to_pylist() == ["The Marsh Owls", "DJ Kettle"]
    assert batch.skipped == skipped


def test_plays_wrapped_in_one_object(project, add_case):
    [page] = json.loads((CASES / "ghan-pages.json").read_text())
    write_file(project.config.parent / "wrapped.json", json.dumps({"recenttracks": page}))
    add_case("wrapped.json")
    project.run_command("run")
    assert project.run_query(COUNTS_QUERY) == [("ann", "dj kettle", 1), ("ann", "the marsh owls", 1)]


def test_wide_layout(project, add_case):
    assert "wide layout" in add_case("wide-matrix.csv", exit_code=1)
    add_case("wide-matrix.csv", "--wide")
    project.run_command("run")
    assert project.run_query(COUNTS_QUERY) == [
        *[("ann", "Glass Valley", 5), ("ann", "Night Orchard", 2), ("bob", "Night Orchard", 3)],
        *[("bob", "Paper Moons", 4), ("cy", "Glass Valley", 1), ("cy", "Paper Moons", 2)],
    ]


@pytest.mark.parametrize("delimiter", [" ", "::"])
def test_headerless_text(tables, delimiter):
    content = (CASES / "space-separated.txt").read_text().replace(" ", delimiter)
    rows = tables.read_rows(content, user="1", item="2", value="3", kind="ratings")
    assert rows == [("1", "11", 3.5, None), ("1", "12", 2, None), ("2", "11", 4, None)]


def test_gorse():
    times = read_case("gorse.csv").interactions["occurred_at"].to_pylist()
    assert times == [datetime(2022, 6, 24, 21, 20, 11), datetime(2022, 6, 24, 21, 20, 19)]


def test_nul_in_text(add_case):
    assert "line 2: there is a NUL" in " ".join(add_case("nul-in-text.csv", exit_code=1).split())


def test_shopify_orders(tables):
    batch = tables.read_batch(
        "Name,Email,Paid at,Created at,Lineitem quantity,Lineitem name,Lineitem sku\n"
        "#1001,ann@a.example,,2025-05-11 09:55:16 -0400,2,Blue Mug,M1\n"
    )
    assert to_tuples(batch.interactions) == [("ann@a.example", "M1", 2, datetime(2025, 5, 11, 13, 55, 16))]
    assert to_tuples(batch.baskets) == [("ann@a.example", "#1001", "M1")]


def test_online_retail(real_data):
    batch = read_batches(TableSource(path=str(real_data / "benchmarks/online-retail.orders.parquet")))[""]
    assert (len(batch.interactions), batch.skipped) == (406_829, {"blank user": 135_080})
    assert to_tuples(batch.interactions[:1]) == [("17850", "85123A", 6, datetime(2010, 12, 1, 8, 26))]
    assert batch.items["title"][0].as_py() == "WHITE HANGING HEART T-LIGHT HOLDER"
