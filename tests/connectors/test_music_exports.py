"""Spotify and ListenBrainz exports, from files to batches."""

import json
import random
import re
from datetime import datetime

import pytest
from pydantic import TypeAdapter

from connectors.errors import SourceError
from connectors.registry import Source
from tests.connectors.files.helpers import create_zip
from tests.connectors.helpers import list_rows, write_files
from tests.fakes.listenbrainz import render_listen
from tests.fakes.spotify import render_account_stream, render_extended_stream

TIME = 1_705_312_805  # 2024-01-15 10:00:05
DUSK = (TIME, "The Marsh Owls", "Dusk")
STEAM = (TIME + 600, "DJ Kettle", "Steam")


def write_export(directory, files, as_zip=False):
    """Write `files`, a dictionary of names and JSON content, and return the path of their zip or directory."""
    texts = {
        name: "\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content, indent=2)
        for name, content in files.items()
    }
    if as_zip:
        write_files(directory, {"export.zip": create_zip(texts)})
        return directory / "export.zip"
    write_files(directory, texts)
    return directory


def read_batch(source_type, *paths, **settings):
    entry = {"type": source_type, "paths": list(map(str, paths)), **settings}
    (batch,) = TypeAdapter(Source).validate_python(entry).create_connector().read_partitions({})
    return batch


@pytest.mark.parametrize("as_zip", [True, False])
def test_spotify_account_data(tmp_path, as_zip):
    files = {
        "Spotify Account Data/StreamingHistory_music_0.json": [
            render_account_stream(*DUSK, 30_000),
            render_account_stream(*STEAM, 29_999),
            render_account_stream(TIME, "Unknown Artist", "Unknown Track"),
        ],
        "Spotify Account Data/StreamingHistory_music_1.json": [],
        "Spotify Account Data/StreamingHistory_podcast_0.json": [
            {"endTime": "2024-01-15 11:00", "podcastName": "Show", "episodeName": "4", "msPlayed": 900_000}
        ],
        "Spotify Account Data/Userdata.json": {"email": "ann@example.org"},
    }
    batch = read_batch("spotify", write_export(tmp_path, files, as_zip))
    assert list_rows(batch.plays) == [("me", "the marsh owls", "Dusk", datetime(2024, 1, 15, 10))]
    assert batch.items["title"].to_pylist() == ["The Marsh Owls"]
    assert batch.skipped == {"played for under 30 seconds": 1, "a podcast or an audiobook": 1, "no artist named": 1}


@pytest.mark.parametrize("name", ["Streaming_History_Audio_2024_0.json", "endsong_0.json", "endsong.jsonl"])
def test_spotify_extended_history(tmp_path, name):
    podcast = render_extended_stream(TIME, None, None) | {"episode_name": "Show 4"}
    write_export(tmp_path, {name: [podcast, render_extended_stream(*DUSK)]})
    batch = read_batch("spotify", tmp_path / name, user="ann")
    assert list_rows(batch.plays) == [("ann", "the marsh owls", "Dusk", datetime(2024, 1, 15, 10, 0, 5))]
    assert batch.skipped == {"a podcast or an audiobook": 1}


def test_overlapping_exports_give_each_play_once_and_keep_repeats(tmp_path):
    again = (TIME + 40, *DUSK[1:])
    files = {
        "Streaming_History_Audio_0.json": [render_extended_stream(*play) for play in (DUSK, again)],
        "Streaming_History_Audio_1.json": [render_extended_stream(TIME + 200, *DUSK[1:])],
        "StreamingHistory0.json": [render_account_stream(*play) for play in (DUSK, again, STEAM)],
    }
    batch = read_batch("spotify", write_export(tmp_path, files), write_export(tmp_path, files, as_zip=True))
    assert sorted(batch.plays["track"].to_pylist()) == ["Dusk", "Dusk", "Dusk", "Steam"]
    assert batch.skipped == {"a play that another file has": 8}


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize(("settings", "user"), [({}, "Ann"), ({"user": "me"}, "me")])
def test_listenbrainz_archive(tmp_path, as_zip, settings, user):
    files = {
        "user.json": {"user_id": 1, "username": "Ann"},
        "listens/2024/1.jsonl": [render_listen(float(TIME), *DUSK[1:]), render_listen(TIME, " ", "No artist")],
        "feedback.jsonl": [{"score": 1}],
    }
    batch = read_batch("listenbrainz", write_export(tmp_path, files, as_zip), **settings)
    assert list_rows(batch.plays) == [(user, "the marsh owls", "Dusk", datetime(2024, 1, 15, 10, 0, 5))]
    assert batch.skipped == {"no artist named": 1}


@pytest.mark.parametrize("name", ["ann.json", "ann.jsonl"])
@pytest.mark.parametrize(("fields", "user"), [({"user_name": "ann"}, "ann"), ({}, "me")])
def test_a_single_listenbrainz_file(tmp_path, name, fields, user):
    write_export(tmp_path, {name: [render_listen(*DUSK, **fields)]})
    assert read_batch("listenbrainz", tmp_path / name).plays["user_id"].to_pylist() == [user]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "no plays"),
        ('{\n"email": "x"}', "its JSON is not a list"),
        ('[{"ts": "2024-01-15T10:00:00Z", "ms_played": 1}, {"ts": "x"', "not valid JSON"),
        ('[{"ts": "2024-01-15T10:00:00Z", "ms_played": 1}, {"ts": "soon", "ms_played": 1}]', "entry 2: ts"),
        ('{"ts": "2024-01-15T10:00:00Z", "ms_played": 1}\n\n{"ts": "2024-01-15T10:00:00Z"}', "line 3: ms_played"),
        ('[{"ts": "2024-01-15T10:00:00Z", "ms_played": 1}]', "no plays.*1: played for under 30"),
        ("[" * 100_000, "limit of 200 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "history.json").write_text(content)
    with pytest.raises(SourceError, match=message):
        read_batch("spotify", tmp_path / "history.json")


def test_an_archive_without_a_history_is_refused(tmp_path):
    with pytest.raises(SourceError, match="does not contain a Spotify streaming history"):
        read_batch("spotify", write_export(tmp_path, {"Userdata.json": {}}, as_zip=True))


@pytest.mark.parametrize(
    ("source_type", "render"), [("spotify", render_extended_stream), ("listenbrainz", render_listen)]
)
def test_a_corrupt_file_is_refused_or_has_every_row_accounted_for(tmp_path, source_type, render):
    rng, outcomes = random.Random(6), set()
    invalid_tokens = [
        "null",
        "true",
        "[]",
        "{}",
        '""',
        "-1",
        "1e999",
        "NaN",
        "9" * 30,
        '"\\ud800"',
        '"9999-12-31T23:59:59-23:00"',
    ]
    invalid_tokens.append(json.dumps("x" * 10_001))
    for _ in range(300):
        tokens = re.findall(r'"[^"]*"|\w+|.', json.dumps([render(*DUSK), render(*STEAM)]))
        tokens[rng.choice([index + 2 for index, token in enumerate(tokens) if token == ":"])] = rng.choice(
            invalid_tokens
        )
        (tmp_path / "plays.json").write_text("".join(tokens))
        try:
            batch = read_batch(source_type, tmp_path / "plays.json")
        except SourceError:
            outcomes.add("refused")
        else:
            assert len(list_rows(batch.plays)) + batch.skipped.total() == 2
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("name", "expected"), [("StreamingHistory0.json", {"suite"}), ("StreamingHistory_music_0.json", {"suite", "talk"})]
)
def test_podcasts_in_older_account_data_are_detected_by_duration(tmp_path, name, expected):
    plays = [("Talk", 55), ("Talk", 2), ("Suite", 24)]
    streams = [render_account_stream(TIME, artist, "One", minutes * 60_000) for artist, minutes in plays]
    batch = read_batch("spotify", write_export(tmp_path, {name: streams}))
    assert set(batch.plays["item_id"].to_pylist()) == expected
