"""Music from end to end: the command, fake services, and the published file."""

import json
import time
from collections import Counter

import pytest

from connectors.keys import normalize_artist
from pipelines.demo import music
from tests.connectors.files.helpers import create_zip
from tests.fakes.lastfm import KEY, FakeLastfm, Listener, create_error_response, load_hetrec_listeners
from tests.fakes.listenbrainz import FakeListenBrainz, render_listen
from tests.fakes.server import Response
from tests.fakes.spotify import IP_ADDRESS, render_extended_stream

NOW = int(time.time())
COUNTS_QUERY = "SELECT user_id, item_id, value FROM interactions ORDER BY ALL"


@pytest.fixture
def lastfm(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)
    listeners = {
        "Ann": Listener([(NOW - 600, "Foo", "One"), (NOW - 300, "Foo", "Two")], ["bob"], now_playing=True),
        "bob": Listener(top_artists={"FOO": 30, "Bar": 20}),
    }
    with FakeLastfm(listeners, tags={"Bar": ["rock"]}) as server:
        yield server


def get_last_run(project):
    return project.run_query("SELECT status, error FROM runs ORDER BY started_at DESC LIMIT 1")[0]


def test_a_name_suffices_for_recommendations(project, lastfm):
    project.run_command("add", "data", "lastfm", "ann", "--friends", "1", "--api-url", lastfm.url)
    project.config.write_text(project.config.read_text() + "requests_per_second = 0\n")
    project.run_command("run")
    assert [row["title"] for row in project.read_json("recommend", "data", "ann")] == ["Bar"]
    assert project.run_query("SELECT url, tags FROM items WHERE title = 'Bar'") == [
        ("https://www.last.fm/music/Bar", ["rock"])
    ]
    assert "nothing new" in project.run_command("run").output
    assert project.run_query("SELECT user_id, track FROM plays ORDER BY played_at") == [("Ann", "One"), ("Ann", "Two")]
    assert project.run_query(COUNTS_QUERY) == [("Ann", "foo", 2), ("bob", "bar", 20), ("bob", "foo", 30)]


def test_late_and_simultaneous_plays_arrive_once(project, lastfm):
    project.update_config(lastfm.create_source("Ann"))
    project.run_command("run")
    plays = lastfm.listeners["Ann"].plays
    plays[:] = sorted([*plays, (NOW - 10 * 86_400, "Foo", "Late"), (NOW - 300, "Foo", "Three")])
    project.run_command("run")
    project.run_command("run")
    assert project.run_query("SELECT track FROM plays ORDER BY ALL") == [("Late",), ("One",), ("Three",), ("Two",)]
    assert project.run_query(COUNTS_QUERY)[0] == ("Ann", "foo", 4)


def test_a_failing_listener_makes_the_run_partial_and_a_later_one_catches_up(project, lastfm, sleeps):
    project.update_config(lastfm.create_source("Ann"))
    lastfm.intercept = lambda request: request.params.get("user") == "bob" and create_error_response(request, 8)
    project.run_command("run", exit_code=3)
    status, message = get_last_run(project)
    assert (status, project.run_query(COUNTS_QUERY)) == ("partial", [("Ann", "foo", 2)])
    assert "error 8" in message
    lastfm.intercept = lambda request: None
    project.run_command("run")
    assert len(project.run_query(COUNTS_QUERY)) == 3


def test_skipped_friends_are_in_the_summary(project, lastfm):
    lastfm.listeners["bob"].hidden = True
    project.update_config(lastfm.create_source("Ann"))
    assert "Skipped the hidden listener bob." in project.run_command("run").output


def test_a_suspended_key_is_in_no_output_and_no_file(project, lastfm):
    project.update_config(lastfm.create_source("Ann"))
    lastfm.intercept = lambda request: (
        request.params.get("user") == "bob" and create_error_response(request, 26, f"Key {KEY}")
    )
    run = project.spawn_command("--verbose", "run")
    output, _ = run.communicate()
    assert (run.returncode, "Last.fm Pro" in output, KEY in output) == (3, True, False)
    assert not [path for path in project.directory.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_play_that_comes_by_export_and_api_counts_once(project, lastfm):
    lastfm.listeners["Ann"].plays.insert(0, (1, "Foo", "Imported"))
    exported = [(artist, track, played_at) for played_at, artist, track in lastfm.listeners["Ann"].plays]
    export = project.write_rows([*exported, ("foo", "Deleted", NOW - 9_000)], "ann.csv", ("artist", "track", "uts"))
    project.update_config(export, lastfm.create_source("Ann", friends=0))
    project.run_command("run")
    assert project.run_query(COUNTS_QUERY) == [("Ann", "foo", 4)]
    assert project.run_query("SELECT count(*) FROM plays") == [(4,)]


def test_an_export_that_lost_its_commas_joins_the_api(project, lastfm):
    lastfm.listeners["Ann"] = Listener([(1_612_096_445, "Owls, The Band", "Dusk, Again")])
    rows = ["Owls The Band,Album,Dusk Again,31 Jan 2021 12:34", "Owls The Band,Album,Dawn,30 Jan 2021 09:00"]
    project.config.with_name("ann.csv").write_text("\n".join(rows))
    project.update_config({"type": "table", "path": "ann.csv"}, lastfm.create_source("Ann"), model="popular")
    project.run_command("run")
    assert project.run_query(COUNTS_QUERY) == [("Ann", "owls, the band", 2)]
    assert project.run_query("SELECT title FROM items") == [("Owls, The Band",)]


def test_spotify_and_listenbrainz_recommend_artists_and_then_tracks(project):
    plays = [(NOW - 9_000, "Foo", "One"), (NOW - 6_000, "Foo", "Two"), (NOW - 3_000, "Foo", "One")]
    streams = [render_extended_stream(started_at + 200, *track) for started_at, *track in plays[:2]]
    archive = create_zip({"History/Streaming_History_Audio_2024.json": json.dumps(streams)})
    project.config.with_name("my_data.zip").write_bytes(archive)
    project.config.with_name("listens.jsonl").write_text(json.dumps(render_listen(*plays[0], user_name="Ann")))
    listeners = {"Ann": Listener(plays[1:], ["bob"]), "bob": Listener([(1, "FOO", "one"), (2, "Bar", "Three")])}
    with FakeListenBrainz(listeners) as server:
        project.run_command("add", "data", "spotify", "my_data.zip", "--user", "ann")
        project.run_command("add", "data", "listenbrainz", "listens.jsonl", "ann", "--api-url", server.url)
        project.config.write_text(project.config.read_text() + "requests_per_second = 0\n")
        assert "known to the community" not in project.run_command("run").output
        assert project.run_query(COUNTS_QUERY) == [("Ann", "foo", 3), ("bob", "bar", 1), ("bob", "foo", 1)]
        assert [row["title"] for row in project.read_json("recommend", "data", "Ann")] == ["Bar"]
        project.update_config(level="track")
        project.run_command("run")
    assert project.run_query(COUNTS_QUERY)[:2] == [("Ann", "foo - one", 2), ("Ann", "foo - two", 1)]
    assert [row["title"] for row in project.read_json("recommend", "data", "Ann")] == ["Bar - Three"]
    assert project.run_query("SELECT artist, track FROM plays ORDER BY played_at") == [play[1:] for play in plays]
    assert IP_ADDRESS.encode() not in project.file.read_bytes()


def test_the_summary_says_when_the_community_knows_few_of_a_listeners_artists(project):
    streams = [render_extended_stream(NOW - 300 * n, f"Band {n}", "One") for n in range(10)]
    project.config.with_name("history.json").write_text(json.dumps(streams))
    community = project.write_rows([("bob", "band 0", 5), ("bob", "other", 2)], header=("user", "artist", "plays"))
    project.update_config({"type": "spotify", "paths": ["history.json"]}, community | {"item_key": "artist"})
    assert "Only 1 of the 10 artists that me played are known" in project.run_command("run").output


def test_the_summary_names_item_key_only_while_a_table_lacks_it(project):
    streams = [render_extended_stream(NOW - 300 * n, f"Band {n}", "One") for n in range(10)]
    project.config.with_name("history.json").write_text(json.dumps(streams))
    history = {"type": "spotify", "paths": ["history.json"]}
    community = project.write_rows([("bob", 7, "Band 0", 5)], header=("user", "artist_id", "title", "plays"))
    project.update_config(history, community, model="popular")
    assert "item_key" in project.run_command("run").output
    project.update_config(history, community | {"item_key": "artist"})
    output = project.run_command("run").output
    assert ("Only 1 of the 10" in output, "item_key" in output) == (True, False)


def test_plays_join_the_spelling_that_a_table_has(project):
    artists = ["Kettle-182", "Lil Owl", "Marsh", "!!!", "†††"]
    streams = [render_extended_stream(NOW - 300 * n, artist, "One") for n, artist in enumerate(artists)]
    project.config.with_name("history.json").write_text(json.dumps(streams))
    rows = [("bob", artist, 5) for artist in ("Kettle-182", "Kettle 182", "Lil' Owl", "Marsh", '"Marsh"')]
    community = project.write_rows(rows, header=("user", "artist", "plays")) | {"item_key": "artist"}
    project.update_config({"type": "spotify", "paths": ["history.json"]}, community, model="popular")
    project.run_command("run")
    played = {item_id for user_id, item_id, _ in project.run_query(COUNTS_QUERY) if user_id == "me"}
    assert played == {"kettle-182", "lil' owl", "marsh", "!!!", "†††"}


def test_one_listener_alone_is_told_what_to_add(project, lastfm):
    project.update_config(lastfm.create_source("Ann", friends=0))
    output = project.run_command("run").output
    assert (get_last_run(project)[0], project.run_query("FROM recommendations")) == ("succeeded", [])
    assert "nothing to recommend" in output.lower() and "add" in output.lower()


def test_a_forgotten_friend_is_not_crawled_again(project, lastfm):
    project.update_config(lastfm.create_source("Ann", refresh_days=0))
    project.run_command("run")
    project.run_command("forget", "data", "bob")
    lastfm.requests.clear()
    project.run_command("run")
    assert project.run_query("SELECT user_id FROM users") == [("Ann",)]
    assert {request.params.get("user") for request in lastfm.requests} == {"Ann"}


def test_the_demo_recommends_jazz_to_a_jazz_listener(project):
    project.update_config(*music.write_sample(project.directory))
    project.run_command("run")
    best = project.read_json("recommend", "data", music.EXAMPLE_USER, "-n", "5")
    assert [row["title"] in music.ARTISTS["jazz"] for row in best] == [True] * 5


def test_an_export_and_hetrec_recommend_without_a_key(project, real_data):
    hetrec = real_data / "hetrec2011-lastfm-2k"
    bands = ["iron maiden", "METALLICA", "Megadeth", "Judas Priest"]
    plays = [(band, f"Track {n}", NOW - 300 * n) for n, band in enumerate(bands * 5)]
    project.write_rows(plays, "scrobbles.csv", ("artist", "track", "uts"))
    project.run_command("add", "data", "table", "scrobbles.csv", "--item-key", "artist", "--owner", "me")
    community = [hetrec / "user_artists.dat", "--items", hetrec / "artists.dat", "--item-key", "artist"]
    project.run_command("add", "data", "table", *community)
    project.update_config(model="item_knn")
    project.run_command("run")
    assert {"Black Sabbath", "Slayer"} <= {row["title"] for row in project.read_json("recommend", "data", "me")}


@pytest.mark.parametrize("server_class", [FakeLastfm, FakeListenBrainz])
def test_what_is_crawled_from_hetrec_is_what_was_served(project, lastfm, real_data, sleeps, server_class):
    listeners = load_hetrec_listeners(real_data / "hetrec2011-lastfm-2k")
    first_level = {"u2", *listeners["u2"].friends}
    crawled_users = first_level | {friend for name in first_level for friend in listeners[name].friends}
    served = Counter()
    for name in crawled_users:
        for artist, plays in listeners[name].top_artists.items():
            served[name, normalize_artist(artist)] += plays
    settings = {"similar_users_per_listener": 200} if server_class is FakeListenBrainz else {}
    with server_class(listeners) as server:
        throttled = Response("Slow down", 429, {"Retry-After": "3"})
        server.intercept = lambda request: len(server.requests) % 23 == 0 and throttled
        project.update_config(server.create_source("u2", calls_per_run=200, **settings), model="item_knn")
        project.run_command("run")
        assert project.read_json("recommend", "data", "u2")
        assert project.run_query("SELECT count(*) FROM users")[0][0] < len(crawled_users)
        project.run_command("run")
        project.run_command("run")
    assert {(user, item): plays for user, item, plays in project.run_query(COUNTS_QUERY)} == served
