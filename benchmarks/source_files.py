"""Writes synthetic input of each source format. A writer returns its entries for the config."""

import json
import random
import sqlite3
import string
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from html import escape
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tests.connectors.files.helpers import create_workbook, create_zip
from tests.fakes.bookmarks import Post
from tests.fakes.spotify import render_extended_stream
from tests.project import Project

Sources = list[dict[str, object]]
Play = tuple[int, str, str]  # Unix seconds, artist, track

FIRST_TIMESTAMP = 1_400_000_000
DAY_SECONDS = 86_400
PLAYS_PER_FILE = 15_000  # about 12 MB in a Spotify export, as in a real one
ROWS_PER_DAY = 10_000
FILMS_PER_RATING = 87_000 / 5_000
# (MovieLens's form, an export's form, weight). The weights are near those of ml-latest-small.
TITLE_FORMS = [
    ("{0}", "{0}", 62),
    ("{0}, The", "The {0}", 18),
    ("{0} (Lé {1})", "{0}", 11),
    ("{0}: {1}", "{0}: {1}", 9),
]


def write_movielens(directory: Path, rating_count: int) -> list[tuple[str, int, str, int]]:
    """Write a catalogue, and return the title, year, id and rating of some of its films. A tenth are a year off."""
    generator, project = random.Random(0), Project(directory)
    words = ["".join(generator.choices(string.ascii_lowercase, k=generator.randint(3, 9))) for _ in range(20_000)]
    films, ratings = [], []
    for index in range(round(rating_count * FILMS_PER_RATING)):
        [(catalogue_form, export_form, _)] = generator.choices(TITLE_FORMS, [form[2] for form in TITLE_FORMS])
        names = [" ".join(generator.choices(words, k=generator.randint(2, 4))).title() for _ in range(2)]
        year = generator.randint(1920, 2023)
        films.append((index, f"{catalogue_form.format(*names)} ({year})", "Drama"))
        ratings.append((export_form.format(*names), year + (index % 10 == 0), f"tt{index:07}", 4))
    project.write_rows(films, "movies.csv", ("movieId", "title", "genres"))
    project.write_rows([(1, 1, 5, FIRST_TIMESTAMP)], "ratings.csv", ("userId", "movieId", "rating", "timestamp"))
    return ratings[:rating_count]


def write_film_export(source_type: str, directory: Path, rating_count: int) -> Sources:
    """The catalogue has no IMDb ids, so both types of export are matched by title and year."""
    header = {
        "imdb": ("Title", "Year", "Const", "Your Rating"),
        "letterboxd": ("Name", "Year", "Letterboxd URI", "Rating"),
    }[source_type]
    Project(directory).write_rows(write_movielens(directory, rating_count), "export.csv", header)
    return [{"type": "movielens", "path": "."}, {"type": source_type, "path": "export.csv"}]


def generate_plays(play_count: int) -> list[Play]:
    generator = random.Random(0)
    return [
        (FIRST_TIMESTAMP + 200 * index, f"Artist {generator.randrange(500)}", f"Track {index % 9_973}")
        for index in range(play_count)
    ]


def _split_plays(play_count: int) -> Iterator[tuple[int, list[Play]]]:
    plays = generate_plays(play_count)
    return enumerate(plays[start : start + PLAYS_PER_FILE] for start in range(0, play_count, PLAYS_PER_FILE))


def write_spotify_export(directory: Path, play_count: int) -> Sources:
    members = {
        f"Streaming_History_Audio_{index}.json": json.dumps([render_extended_stream(*play) for play in plays])
        for index, plays in _split_plays(play_count)
    }
    (directory / "export.zip").write_bytes(create_zip(members))
    return [{"type": "spotify", "paths": ["export.zip"]}]


def write_listenbrainz_export(directory: Path, play_count: int) -> Sources:
    members = {
        f"listens/2024/{index}.jsonl": "\n".join(
            json.dumps({"listened_at": time, "track_metadata": {"artist_name": artist, "track_name": track}})
            for time, artist, track in plays
        )
        for index, plays in _split_plays(play_count)
    }
    (directory / "export.zip").write_bytes(create_zip(members))
    return [{"type": "listenbrainz", "paths": ["export.zip"]}]


def render_pocket_html(posts: list[Post]) -> str:
    entries = "".join(
        f'<li><a href="{escape(post.url)}" time_added="{post.time}" tags="{",".join(post.tags)}">'
        f"{escape(post.title)}</a></li>\n"
        for post in posts
    )
    return f"<html><title>Pocket Export</title><ul>\n{entries}</ul></html>"


def render_pocket_csv(posts: list[Post]) -> str:
    rows = (f"{post.title},{post.url},{post.time},{'|'.join(post.tags)}\n" for post in posts)
    return "title,url,time_added,tags\n" + "".join(rows)


def write_bookmark_export(render: Callable[[list[Post]], str], directory: Path, bookmark_count: int) -> Sources:
    posts = [
        Post(
            "me",
            f"https://site{index % 5_000}.example/posts/{index}?page={index % 7}&utm_source=feed",
            f"Post {index} & more",
            (f"tag{index % 300}", f"tag{index % 47}"),
            FIRST_TIMESTAMP + index,
        )
        for index in range(bookmark_count)
    ]
    (directory / "export").write_text(render(posts), encoding="utf-8")
    return [{"type": "bookmarks", "path": "export", "user": "me"}]


def generate_purchases(row_count: int, day: int = 0) -> pa.Table:
    generator = np.random.default_rng(day)
    seconds = np.sort(generator.integers(DAY_SECONDS, size=row_count))
    columns = {
        "customer_id": generator.integers(50_000, size=row_count),
        "sku": generator.zipf(1.3, row_count) % 5_000,
        "quantity": generator.integers(1, 4, row_count),
        "timestamp": FIRST_TIMESTAMP + day * DAY_SECONDS + seconds,
    }
    return pa.table(columns)


def write_workbook(directory: Path, row_count: int) -> Sources:
    purchases = generate_purchases(row_count)
    rows = [purchases.column_names, *zip(*purchases.to_pydict().values(), strict=True)]
    (directory / "orders.xlsx").write_bytes(create_workbook(orders=rows))
    return [{"type": "table", "path": "orders.xlsx"}]


def write_nested_json(directory: Path, row_count: int) -> Sources:
    orders = [
        {
            "customer": {"id": row["customer_id"]},
            "created_at": datetime.fromtimestamp(row["timestamp"], UTC).isoformat(),
            "lines": [{"sku": row["sku"], "quantity": row["quantity"]}],
        }
        for row in generate_purchases(row_count).to_pylist()
    ]
    (directory / "orders.json").write_text(json.dumps({"orders": orders}))
    return [{"type": "table", "path": "orders.json"}]


def write_json_lines(directory: Path, row_count: int) -> Sources:
    (directory / "orders.jsonl").write_text("\n".join(map(json.dumps, generate_purchases(row_count).to_pylist())))
    return [{"type": "table", "path": "orders.jsonl"}]


def write_day(directory: Path, day: int, row_count: int = ROWS_PER_DAY) -> None:
    (directory / "events").mkdir(exist_ok=True)
    csv.write_csv(generate_purchases(row_count, day), directory / "events" / f"{day:04}.csv")


def write_daily_files(directory: Path, row_count: int) -> Sources:
    for day, start in enumerate(range(0, row_count, ROWS_PER_DAY)):
        write_day(directory, day, min(ROWS_PER_DAY, row_count - start))
    return [{"type": "table", "path": "events/*.csv"}]


def write_sqlite_file(path: Path, row_count: int) -> None:
    rows = zip(*generate_purchases(row_count).to_pydict().values(), strict=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE events (customer_id, sku, quantity, timestamp)")
        connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
