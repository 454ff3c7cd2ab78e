"""Regenerate project.tar.xz by running the format 1 release on synthetic data.

    git worktree add ../format-1 53f056e
    PYTHONPATH=../format-1 python tests/warehouse/format_1/generate.py

`connectors`, `pipelines` and `tests` resolve to that checkout, so this script uses its names.
"""

import json
import os
import random
import tarfile
import tempfile
import time
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import duckdb
import responses
import scenario

from tests.fakes.bookmarks import FakeBookmarks, Post, atom, netscape
from tests.fakes.lastfm import KEY, FakeLastfm, Listener
from tests.fakes.server import Response
from tests.project import Project

ARCHIVE_PATH = Path(__file__).with_name("project.tar.xz")
GENRES = ["Comedy", "Drama", "Horror"]
CLOCK_OFFSET = time.time() - scenario.GENERATED_AT
USER_OBJECTS = """
    CREATE TABLE my_notes (item_id VARCHAR PRIMARY KEY, note VARCHAR);
    INSERT INTO my_notes (item_id, note) VALUES ('1', 'watch again'), ('2', 'too long');
    CREATE VIEW my_top_picks AS SELECT user_id, item_id, score FROM recommendations WHERE rank = 1 AND user_id < '2';
    CREATE MACRO my_double(number) AS 2 * number;
"""


class ShiftedDatetime(datetime):
    """Dates run records in the past, so that the tests do not depend on the current date."""

    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(time.time(), tz)


def fail_before_publish(project, *arguments):
    """Run a command that fails after ingestion, which leaves its rows and its run record unpublished."""
    with patch("pipelines.build.Build.load", side_effect=MemoryError):
        project.tastebud(*arguments, exit_code=1)


def write_films(project):
    """MovieLens and a table; forgotten users whose ids change form; the user's own objects; evaluations."""
    generator, films = random.Random(1), range(1, 46)
    ratings = [
        (user, film, generator.choice([4, 4.5, 5] if film % 3 == user % 3 else [1, 2, 3.5]), 10**9 + 9000 * index)
        for user in range(1, 121)
        for index, film in enumerate(generator.sample(films, 20))
    ]
    (project.folder / "ml-tiny").mkdir()
    for name, header, rows in [
        ("ratings", "userId movieId rating timestamp", ratings),
        (
            "movies",
            "movieId title genres",
            [(film, f"Film {film} ({1970 + film})", GENRES[film % 3]) for film in films],
        ),
        ("links", "movieId imdbId tmdbId", [(film, f"{film:07}", film) for film in films]),
        ("tags", "userId movieId tag timestamp", [(1, 3, "slapstick", 10**9), (2, 6, "slapstick", 10**9)]),
    ]:
        project.write_rows(rows, f"ml-tiny/{name}.csv", header.split())
    forgotten_users = [scenario.FORGOTTEN_NFD_USER, scenario.FORGOTTEN_DECIMAL_USER]
    users = [*forgotten_users, scenario.RETAINED_NFD_USER, scenario.RETAINED_DECIMAL_USER]
    rows = [(user, item, rating) for user in users for item, rating in [(3, 5), (4, 1), (scenario.NFD_ITEM, 4)]]
    table = project.write_rows([*rows, (scenario.RETAINED_DECIMAL_USER, 4, 2)], "friends.csv")
    project.configure({"type": "movielens", "path": "ml-tiny"}, table, dataset="films", hidden_items=["Film 9 (1979)"])
    project.tastebud("run", "films")
    with duckdb.connect(project.folder / "films.duckdb") as connection:
        connection.execute(USER_OBJECTS)
    for user in forgotten_users:
        assert f"Removed {user}" in project.tastebud("forget", "films", user).stdout
    project.tastebud("run", "films")


def write_shop(project):
    """Counts with repeated pairs under a learned model, and a `forget` that failed before it published."""
    generator = random.Random(2)
    orders = [
        (f"c{user}", f"p{user % 2 * 6 + generator.randrange(8)}", generator.randint(1, 3), 1_700_000_000 + 86_400 * day)
        for user in range(30)
        for day in range(6)
    ]
    source = project.write_rows(orders, "orders.csv", ("customer", "sku", "quantity", "timestamp"))
    products = [(f"p{index}", f"Product {index}", GENRES[index % 3]) for index in range(14)]
    project.write_rows(products, "products.csv", ("sku", "name", "category"))
    project.configure(source | {"items": "products.csv"}, dataset="shop", model="blend")
    project.tastebud("run", "shop")
    fail_before_publish(project, "forget", "shop", "c0")


def write_music(project, request_mock):
    """A last.fm crawl that is partly published, partly staged and partly still to be fetched."""
    listeners = {user: Listener(top_artists=artists) for user, artists in scenario.TOP_ARTISTS.items()}
    listeners["ann"] = Listener(plays=scenario.PLAYS, friends=list(scenario.TOP_ARTISTS))
    with FakeLastfm(listeners, {f"Band {index}": ["rock"] for index in range(10)}) as server:
        scenario.register_proxy(request_mock, scenario.LASTFM_URL, server)
        source = server.source("ann", api_url=f"{scenario.LASTFM_URL}/2.0/", friends=1)
        project.configure(source | {"calls_per_run": 9}, dataset="music", model="item_knn")
        project.tastebud("run", "music")
        project.tastebud("forget", "music", scenario.FORGOTTEN_LISTENER)
        project.configure(source | {"calls_per_run": 3}, dataset="music")
        fail_before_publish(project, "run", "music")
        project.configure(source, dataset="music")


def write_links(project, server):
    """Two feed crawls with staged rows: `links` has a published file, and `unpublished` has none."""
    source = server.source(tags=["python"], base_url=scenario.BOOKMARKS_URL)
    project.configure(source | {"calls_per_run": 5}, dataset="links", model="user_knn")
    project.tastebud("run", "links")
    for dataset in ("links", "unpublished"):
        project.configure(source | {"calls_per_run": 5}, dataset=dataset)
        fail_before_publish(project, "run", dataset)
        project.configure(source, dataset=dataset)


def write_private(project, server):
    """Private bookmarks that format 1 shows to other users. Nothing is staged, so a later run finds no new row."""
    marker = scenario.PRIVATE_MARKER
    shared = Post("", scenario.SHARED_URL, "Shared page")
    public = Post("", "https://pages.example/public", "Public page")
    exports = {
        "ann": [shared, Post("", f"{scenario.PRIVATE_URL}#{marker}-ann", f"{marker} of ann", (marker,), private=True)],
        "bob": [shared, Post("", scenario.PRIVATE_URL, f"{marker} of bob", (marker,), private=True), public],
        "cy": [shared],
        "di": [
            Post("", public.url, f"{marker} interest", (marker,), private=True),
            Post("", scenario.BARE_URL, f"{marker} title", (marker,), private=True),
        ],
    }
    sources = []
    for user, posts in exports.items():
        (project.folder / f"{user}.html").write_text(netscape(posts))
        sources.append({"type": "bookmarks", "path": f"{user}.html", "user": user, "include_private": True})
    visits = project.write_rows([("ed", scenario.SHARED_URL), ("ed", scenario.BARE_URL)], "visits.csv")
    feed = Response(atom([Post(*post) for post in scenario.KEYED_FEED_POSTS]))
    server.intercept = lambda request: request.path == scenario.KEYED_FEED_PATH and feed
    feed_source = {"type": "bookmarks", "url": scenario.BOOKMARKS_URL + scenario.KEYED_FEED_PATH}
    project.configure(*sources, visits | {"item_key": "url"}, feed_source, dataset="private")
    project.tastebud("run", "private")
    leaked_titles = {row["title"] for row in project.json("recommend", "private", "cy") if marker in row["title"]}
    assert len(leaked_titles) == 3, leaked_titles


def write_archive(directory):
    """Archive `directory` with no owner names, after checking that no file contains its absolute path."""

    def remove_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=scenario.GENERATED_AT, deep=False)

    for path in directory.rglob("*"):
        assert path.is_dir() or bytes(directory) not in path.read_bytes(), path
    with tarfile.open(ARCHIVE_PATH, "w:xz", preset=9) as archive:
        archive.add(directory, ".", filter=remove_owner)


def main():
    os.environ["LASTFM_API_KEY"] = KEY
    with (
        tempfile.TemporaryDirectory() as directory,
        patch("time.time", lambda: time.time_ns() / 1e9 - CLOCK_OFFSET),
        patch("pipelines.records.datetime", ShiftedDatetime),
        responses.RequestsMock() as request_mock,
        FakeBookmarks([Post(*post) for post in scenario.POSTS]) as server,
    ):
        project = Project(Path(directory))
        scenario.register_proxy(request_mock, scenario.BOOKMARKS_URL, server)
        write_films(project)
        write_shop(project)
        write_music(project, request_mock)
        write_links(project, server)
        write_private(project, server)
        outputs = {" ".join(arguments): project.json(*arguments) for arguments in scenario.RECORDED_COMMANDS}
        outputs["public columns"] = project.json("sql", "films", scenario.PUBLIC_COLUMNS_QUERY)
        (project.folder / "outputs.json").write_text(json.dumps(outputs))
        write_archive(project.folder)


if __name__ == "__main__":
    main()
