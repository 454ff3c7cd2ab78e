"""Personal film exports from end to end: the command, matching, and the published file."""

import pytest

from tests.connectors.files.helpers import create_zip
from tests.connectors.helpers import write_files
from tests.project import Project

TITLES = {1: "Marsh, The (1999)", 2: "Owl (2001)", 3: "Glass Valley (1984)", 4: "Orchard (1990)", 5: "Kettle (2005)"}
MOVIELENS = {
    "ratings.csv": "userId,movieId,rating,timestamp\n"
    + "".join(f"{user},{film},{4 + user % 2},1000000000\n" for user in range(1, 7) for film in TITLES if film != user),
    "movies.csv": "movieId,title,genres\n" + "".join(f'{film},"{title}",Drama\n' for film, title in TITLES.items()),
    "links.csv": "movieId,imdbId,tmdbId\n" + "".join(f"{film},{film:07},\n" for film in TITLES),
}
IMDB = """Const,Your Rating,Date Rated,Title,Title Type,Year
tt0000001,9,2023-01-14,Le Marais,Movie,1999
tt0000002,2,2023-01-15,Owl,Movie,2001
tt0000099,8,2023-01-16,Night Shift,Movie,2022
tt0000098,8,2023-01-16,Kettle,TV Episode,2005
"""
LETTERBOXD = {
    "ratings.csv": "Date,Name,Year,Letterboxd URI,Rating\n2023-01-14,The Marsh,2000,a,4.5\n",
    "watched.csv": "Date,Name,Year,Letterboxd URI\n2023-01-14,The Marsh,2000,a\n2023-01-15,Owl,2001,b\n",
    "watchlist.csv": "Date,Name,Year,Letterboxd URI\n2023-01-14,Orchard,1990,c\n",
}
HISTORY_QUERY = "SELECT item_id, value FROM interactions WHERE user_id = ? ORDER BY item_id"


def add_sources(project):
    write_files(project.directory / "ml", MOVIELENS)
    write_files(project.directory, {"ratings.csv": IMDB, "export.zip": create_zip(LETTERBOXD)})
    project.run_command("add", "data", "movielens", "ml")
    project.run_command("add", "data", "imdb", "ratings.csv")
    project.run_command("add", "data", "letterboxd", "export.zip", "--user", "ann")
    project.update_config(model="item_knn")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A published project, and the output of its run."""
    project = Project(tmp_path_factory.mktemp("films"))
    add_sources(project)
    return project, project.run_command("run").output


def test_ratings_are_mapped_to_the_scale_of_the_dataset(published):
    project, _ = published
    assert project.run_query(HISTORY_QUERY, "me") == [("1", 4.5), ("2", 1)]
    assert project.run_query(HISTORY_QUERY, "ann") == [("1", 4.5), ("2", None)]
    assert project.run_query("SELECT count(*) FROM items") == [(len(TITLES),)]


def test_a_watched_film_is_not_recommended_and_one_on_the_watchlist_is(published):
    project, _ = published
    assert {row["item_id"] for row in project.read_json("recommend", "data", "ann")} == {"3", "4", "5"}


def test_unmatched_films_are_summarised_and_listed(published):
    project, output = published
    assert "imdb ratings.csv: 2 of 4 matched. unmatched_items lists the rest (series, episodes and games: 1)" in output
    assert "letterboxd export.zip: 2 of 2 matched.\n" in output
    assert output.count("A larger MovieLens set") == 1
    assert project.run_query("FROM unmatched_items") == [
        ("imdb ratings.csv", "Kettle", 2005),
        ("imdb ratings.csv", "Night Shift", 2022),
    ]


def test_films_can_be_filtered_by_year(published):
    project, _ = published
    rows = project.read_json("recommend", "data", "me", "--filter", "year>=1990")
    assert {row["item_id"] for row in rows} == {"4", "5"}


def test_an_unchanged_export_is_matched_again_when_the_catalogue_changes(project):
    add_sources(project)
    project.run_command("run")
    assert "nothing new" in project.run_command("run").output
    write_files(project.directory / "ml", {"movies.csv": MOVIELENS["movies.csv"] + "6,Night Shift (2022),Drama\n"})
    assert "3 of 4 matched" in project.run_command("run").output
    assert project.run_query(HISTORY_QUERY, "me") == [("1", 4.5), ("2", 1), ("6", 4)]


def test_forget_removes_matched_and_unmatched_films(project):
    add_sources(project)
    project.run_command("run")
    project.run_command("forget", "data", "me")
    assert project.run_query(HISTORY_QUERY, "me") == project.run_query("FROM unmatched_items") == []
    assert b"Night Shift" not in project.file.read_bytes()


def test_an_export_alone_asks_for_a_catalogue_and_matches_one_added_later(project):
    write_files(project.directory, {"ratings.csv": IMDB})
    project.update_config({"type": "imdb", "path": "ratings.csv"}, model="item_knn")
    assert "add a MovieLens set" in project.run_command("run").output
    write_files(project.directory / "ml", MOVIELENS)
    project.run_command("add", "data", "movielens", "ml")
    assert "2 of 4 matched" in project.run_command("run").output
    assert {row["item_id"] for row in project.read_json("recommend", "data", "me")} == {"3", "4", "5"}


def test_a_table_with_a_year_attribute_serves_as_the_catalogue(project):
    items = [("a", "The Marsh", 1999), ("b", "The Marsh", 1950), ("c", "Owl", 2001)]
    project.write_rows(items, "films.csv", ("item", "title", "year"))
    write_files(project.directory, {"export.zip": create_zip(LETTERBOXD)})
    table = project.write_rows([("bob", "a", 5), ("bob", "b", 4)]) | {"items": "films.csv"}
    project.update_config(table, {"type": "letterboxd", "path": "export.zip"}, model="item_knn")
    project.run_command("run")
    assert project.run_query(HISTORY_QUERY, "me") == [("a", 4.5), ("c", None)]
