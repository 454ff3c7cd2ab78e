from datetime import datetime

import pytest

from connectors.errors import SourceError
from connectors.imdb.settings import ImdbSource
from tests.connectors.helpers import create_connector, list_rows, read_batch, write_files

HEADER = "Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Year,Genres\n"
LIST_HEADER = "Position,Const,Created,Modified,Title,Title Type,IMDb Rating,Year,Your Rating,Date Rated\n"


def read_export(directory, content, **options):
    write_files(directory, {"ratings.csv": content})
    return read_batch(create_connector(ImdbSource, directory, "ratings.csv", **options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_ratings_are_read_with_titles_years_and_dates(tmp_path, encoding):
    content = (
        f'{HEADER}tt0000011,4,2023-01-14,1917,1917,,Movie,6.1,1984,"Drama, War"\n'
        "tt0000013,10,2023-03-05,Paper Moons,Lunes d'été,,Épisode de série TV,7.0,,Comedy\n"
    )
    batch = read_export(tmp_path, content.encode(encoding))
    assert batch.scale == (0, 10, 5)
    columns = ["user_id", "imdb_id", "title", "original_title", "year", "is_film", "value", "occurred_at"]
    assert list_rows(batch.film_ratings, *columns) == [
        ("me", "tt0000011", "1917", "1917", 1984, True, 4, datetime(2023, 1, 14)),
        ("me", "tt0000013", "Paper Moons", "Lunes d'été", None, False, 10, datetime(2023, 3, 5)),
    ]


def test_the_layout_used_until_2017_is_read(tmp_path):
    content = (
        '"position","const","created","modified","Title","Title type","You rated","IMDb Rating","Year"\n'
        '"1","tt0000011","Sun Mar  1 00:00:00 2015","","Glass Valley","Feature Film","3","7.0","1984"\n'
    )
    ratings = read_export(tmp_path, content, user="ann").film_ratings
    assert list_rows(ratings, "user_id", "is_film", "value", "occurred_at") == [("ann", True, 3, datetime(2015, 3, 1))]


def test_an_unrated_film_of_a_watchlist_is_skipped_and_counted(tmp_path):
    unrated_line = "1,tt0000011,2023-01-01,,Glass Valley,Movie,6.1,1984,,\n"
    batch = read_export(tmp_path, f"{LIST_HEADER}{unrated_line}2,tt0000012,2023-01-01,,Owl,Movie,7,2021,9,2023-02-20\n")
    assert list_rows(batch.film_ratings, "title", "value") == [("Owl", 9)]
    assert batch.skipped == {"listed but not rated": 1}
    with pytest.raises(SourceError, match=r"no rows left: 1 skipped \(listed but not rated\)"):
        read_export(tmp_path, LIST_HEADER + unrated_line)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER, "has no rows"),
        ("userId,movieId,rating\n1,2,3\n", "is not an export of ratings from IMDb: it has no column Const, Title"),
        ("Const,Title,IMDb Rating\ntt1,Owl,7\n", "has no column Your Rating"),
        (f"{HEADER}tt1,good,2023-01-14,Owl,,,Movie,6,1984,\n", "line 2: Your Rating 'good' is not a number"),
    ],
)
def test_inspection_rejects_what_a_run_would(tmp_path, content, message):
    write_files(tmp_path, {"ratings.csv": content})
    with pytest.raises(SourceError, match=message):
        create_connector(ImdbSource, tmp_path, "ratings.csv").inspect_source()


def test_an_episode_is_recognized_in_full_width_letters(tmp_path):
    title_type = "".join(chr(ord(letter) + 0xFEE0) for letter in "Episode")
    batch = read_export(tmp_path, f"{HEADER}tt0000011,4,2023-01-14,Pilot,Pilot,,{title_type},6.1,1984,Drama\n")
    assert list_rows(batch.film_ratings, "is_film") == [(False,)]
