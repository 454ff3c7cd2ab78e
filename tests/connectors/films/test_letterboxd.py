from datetime import datetime

import pytest

from connectors.errors import SourceError
from connectors.letterboxd.settings import LetterboxdSource
from tests.connectors.files.helpers import create_zip
from tests.connectors.helpers import add_prefix, create_connector, list_rows, read_batch, write_files

HEADER = "Date,Name,Year,Letterboxd URI"
DIARY_HEADER = f"{HEADER},Rating,Rewatch,Tags,Watched Date"
EXPORT = {
    "watched.csv": f"{HEADER}\n2023-01-01,Glass Valley,1984,a\n2023-01-02,Glass Valley,2021,b\n2023-01-03,Owl,,c\n",
    "ratings.csv": f"{HEADER},Rating\n2023-05-01,Glass Valley,1984,a,2\n2023-05-02,Glass Valley,2021,b,4.5\n",
    "diary.csv": f"{DIARY_HEADER}\n2023-03-01,Glass Valley,1984,d,3,Yes,,2023-02-28\n"
    "2023-04-01,Glass Valley,1984,e,5,,,2020-06-30\n2023-04-02,Owl,,f,,,,\n",
    "watchlist.csv": f"{HEADER}\n2023-01-01,Unseen,2000,g\n",
    "deleted/diary.csv": f"{DIARY_HEADER}\n2023-03-01,Deleted,1984,h,1,,,2023-02-28\n",
}


def read_films(directory, path):
    batch = read_batch(create_connector(LetterboxdSource, directory, path))
    assert batch.scale == (0, 5, 2.5)
    return list_rows(batch.film_ratings, "title", "year", "value", "occurred_at")


@pytest.mark.parametrize("path", ["flat.zip", "nested.zip", "export"])
def test_an_export_gives_each_watched_film_once(tmp_path, path):
    write_files(
        tmp_path, {"flat.zip": create_zip(EXPORT), "nested.zip": create_zip(add_prefix(EXPORT, "letterboxd-ann"))}
    )
    write_files(tmp_path / "export", EXPORT)
    assert read_films(tmp_path, path) == [
        ("Glass Valley", 1984, 2, datetime(2023, 2, 28)),
        ("Glass Valley", 2021, 4.5, datetime(2023, 5, 2)),
        ("Owl", None, None, datetime(2023, 1, 3)),
    ]


def test_a_diary_alone_gives_the_rating_of_the_latest_viewing(tmp_path):
    write_files(tmp_path, EXPORT)
    assert set(read_films(tmp_path, "diary.csv")) == {
        ("Glass Valley", 1984, 3, datetime(2023, 2, 28)),
        ("Owl", None, None, None),
    }


def test_two_films_of_one_title_and_year_stay_separate(tmp_path):
    write_files(tmp_path, {"mine.csv": f"{HEADER},Rating\n,Owl,1999,a,1\n,Owl,1999,b,5\n,Owl,1999,b,5\n"})
    assert read_films(tmp_path, "mine.csv") == [("Owl", 1999, 1, None), ("Owl", 1999, 5, None)]


def test_a_member_who_never_rates_has_only_watched_films(tmp_path):
    write_files(tmp_path, {"watched.csv": EXPORT["watched.csv"], "ratings.csv": f"{HEADER},Rating\n"})
    assert [value for _, _, value, _ in read_films(tmp_path, ".")] == [None] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("watchlist.csv", EXPORT["watchlist.csv"], "films that you have not seen"),
        ("ratings.csv", f"{HEADER},Rating\n", "has no rows"),
        ("ratings.csv", "Const,Title,Year\ntt1,Owl,1999\n", "it has no column Name, Letterboxd URI"),
        ("export.zip", create_zip({"watchlist.csv": EXPORT["watchlist.csv"]}), "is not a Letterboxd export"),
        ("export.zip", create_zip(EXPORT)[:-30], "truncated or corrupt"),
    ],
    ids=["watchlist", "empty", "other columns", "other zip", "truncated zip"],
)
def test_inspection_rejects_what_a_run_would(tmp_path, name, content, message):
    write_files(tmp_path, {name: content})
    with pytest.raises(SourceError, match=message):
        create_connector(LetterboxdSource, tmp_path, name).inspect_source()
