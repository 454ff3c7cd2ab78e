"""Plays from several sources become one history, on a database with only the source tables."""

import random
from collections import Counter
from datetime import datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

from connectors.batch import PLAYS
from connectors.keys import normalize_artist
from pipelines.common.sql import execute_script, insert_rows
from pipelines.warehouse.plays import derive_play_interactions

START = datetime(2024, 1, 15, 10)


@pytest.fixture
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("CREATE SCHEMA internal")
        for script in ("sources", "source_rows", "plays"):
            execute_script(connection, f"schema/{script}")
        execute_script(connection, "load/item_descriptions")
        yield connection


def store_plays(connection, source, plays, user="ann"):
    """Store `plays`, each (seconds after START or None, artist, track). The source `lastfm` is a crawl."""
    connection.execute("INSERT INTO internal.sources (name, is_crawl) VALUES (?, ?)", [source, source == "lastfm"])
    rows = [
        (user, normalize_artist(artist), track, None if seconds is None else START + timedelta(seconds=seconds))
        for seconds, artist, track in plays
    ]
    table = pa.table(list(zip(*rows, strict=True)), schema=PLAYS)
    insert_rows(connection, "internal.plays", table, source=source, partition="")


def count_plays(connection, level="artist"):
    counts = Counter()
    for row in derive_play_interactions(connection, level).rows.to_pylist():
        counts[row["user_id"], row["item_id"]] += row["value"]
    return counts


@pytest.mark.parametrize(
    ("scrobbles", "exported", "expected_count"),
    [
        pytest.param([(5, "Foo", "One")], [(180, "Foo", "One")], 1, id="an end time"),
        pytest.param([(5, "Foo", "One")], [(3_600, "Foo", "One")], 2, id="played again an hour later"),
        pytest.param([(5, "Foo", "One")], [(180, "Foo", "Two")], 2, id="another track"),
        pytest.param([(5, "Foo", "One")], [(1_080, "Foo", "One")], 1, id="a long track"),
        pytest.param([(5, "Foo", "One")], [(400, "Bar", "Two"), (600, "Foo", "One")], 3, id="after another export"),
        pytest.param([(5, "Foo", "One"), (200, "Bar", "Two")], [(600, "Foo", "One")], 3, id="after another scrobble"),
        pytest.param([(5, "Foo", "One")], [(180 * n, "Foo", "One") for n in (1, 2, 3)], 3, id="on repeat"),
        pytest.param([(5, "Foo", "One")], [(180, "Foo", "ONE - 2011 Remaster")], 1, id="a remaster"),
        pytest.param([(5, "Foo", "One")], [(180, "Foo", "One (feat. Guest) - Remix")], 2, id="a remix"),
        pytest.param([(5, "Foo, Guest", "One (feat. Guest)")], [(180, "Foo", "One")], 1, id="a guest"),
        pytest.param([(5, "Foo", "One"), (30, "Foo", "Two")], [(0, "Foo", None)], 2, id="no track"),
        pytest.param([(5, "Foo", "One")], [(0, "Foo", "Uno")], 1, id="a renamed track"),
        pytest.param(
            [(5, "Foo", "Two")], [(0, "Foo", "One"), (180, "Foo", "Two")], 2, id="one ends as the next starts"
        ),
        pytest.param([(None, "Foo", "One")], [(None, "Foo", "One")] * 2, 2, id="no times"),
    ],
)
def test_a_play_from_two_sources_counts_once(connection, scrobbles, exported, expected_count):
    store_plays(connection, "lastfm", scrobbles, user="Ann")
    store_plays(connection, "export", exported)
    counts = count_plays(connection)
    assert (counts.total(), {user for user, _ in counts}) == (expected_count, {"Ann"})


@pytest.mark.parametrize(("started_at", "expected_count"), [(0, 1), (230, 1), (400, 2)])
def test_a_scrobble_after_the_end_of_a_spotify_play_is_another_play(connection, started_at, expected_count):
    store_plays(connection, "lastfm", [(started_at, "Foo", "One")])
    store_plays(connection, "spotify ann", [(180, "Foo", "One")])
    assert count_plays(connection).total() == expected_count


@pytest.mark.parametrize("seed", [0, 1, 28])
def test_overlapping_sources_give_the_true_history(connection, seed):
    rng, history, seconds = random.Random(seed), [], 0
    for _ in range(300):
        duration, track = rng.randint(40, 600), (f"Artist {rng.randrange(3)}", f"Track {rng.randrange(40)}")
        for _ in range(rng.choice([1, 1, 1, 3])):
            history.append((seconds, seconds + duration, *track))
            seconds += duration
    split = next(index for index in range(200, 300) if history[index][2:] != history[index - 1][2:])
    store_plays(connection, "lastfm", [(start, *track) for start, _, *track in history[100:]])
    store_plays(connection, "spotify", [(end // 60 * 60, *track) for _, end, *track in history[:split]])
    store_plays(connection, "listenbrainz", [(end, *track) for _, end, *track in history[50:150]])
    assert count_plays(connection, "track") == Counter(("ann", f"{a} - {t}".lower()) for _, _, a, t in history)


def test_an_export_without_commas_and_quotes_joins_the_service(connection):
    store_plays(connection, "lastfm", [(5, "Tyler, The Creator", 'The "One", Again')])
    store_plays(connection, "export", [(0, "Tyler The Creator", "The One Again"), (9_000, "Tyler The Creator", "Two")])
    assert count_plays(connection) == {("ann", "tyler, the creator"): 2}


def test_a_total_and_a_history_count_the_same_plays(connection):
    store_plays(connection, "spotify", [(0, "Foo", "One"), (900, "Foo", "Two"), (1_800, "Foo", None)])
    totals = [("Ann", "foo", "One", 2), ("Ann", "foo", "One - Remastered", 1), ("bob", "foo", "TWO", 4)]
    connection.executemany("INSERT INTO internal.track_totals VALUES ('lastfm', '', ?, ?, ?, ?)", totals)
    connection.execute("INSERT INTO internal.play_totals VALUES ('lastfm', '', 'Ann', 'foo', 2)")
    assert count_plays(connection) == {("Ann", "foo"): 3}
    assert count_plays(connection, "track") == {
        ("Ann", "foo - one"): 3,
        ("Ann", "foo - two"): 1,
        ("bob", "foo - two"): 4,
    }
    assert derive_play_interactions(connection, "track").notes == [
        'Skipped 1: a play with no track, which level = "track" needs.'
    ]
