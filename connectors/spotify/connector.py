"""The connector of a `spotify` source."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, NotRequired

import pyarrow as pa
from pydantic import AliasChoices, Field, TypeAdapter
from typing_extensions import TypedDict

from connectors.ids import normalize_id
from connectors.music.exports import EXPORTED_PLAYS, PlayExportConnector
from connectors.music.skip_reasons import NO_ARTIST
from connectors.readers.file import InputFile
from connectors.spotify.settings import SpotifySource

MIN_PLAY_MILLISECONDS = 30_000  # from which Spotify counts a stream
PODCAST_PLAY_MILLISECONDS = 10 * 60_000  # most of a podcast's listening time is in plays at least this long
MAX_TRACK_MILLISECONDS = 30 * 60_000
UNKNOWN_ARTIST = "Unknown Artist"  # the account data's name for a missing one


def _accept_keys(*keys: str) -> object:
    return Field(validation_alias=AliasChoices(*keys))


class Stream(TypedDict):
    """The only fields that are read, under their keys in the extended history and in the account data."""

    ended_at: Annotated[
        datetime, _accept_keys("ts", "endTime"), Field(gt=datetime(1900, 1, 1), lt=datetime(9000, 1, 1))
    ]
    milliseconds: Annotated[float | None, _accept_keys("ms_played", "msPlayed")]
    artist: NotRequired[Annotated[str | None, _accept_keys("master_metadata_album_artist_name", "artistName")]]
    track: NotRequired[Annotated[str | None, _accept_keys("master_metadata_track_name", "trackName")]]
    episode: NotRequired[
        Annotated[str | None, _accept_keys("audiobookName", "podcastName", "episodeName", "episode_name")]
    ]
    audiobook_title: NotRequired[str | None]


_STREAMS = TypeAdapter(list[Stream])


class SpotifyConnector(PlayExportConnector):
    description = "a Spotify streaming history (StreamingHistory*.json or Streaming_History*.json)"
    file_name_pattern = re.compile(r"/(streaming_?history|endsong)[^/]*\.jsonl?$", re.IGNORECASE)

    def __init__(self, source: SpotifySource) -> None:
        super().__init__([source.resolve_path(path) for path in source.paths])
        self._user = normalize_id(source.user)

    def read_export(self, files: Sequence[InputFile], skipped: Counter[str]) -> Iterator[pa.Table]:
        streams_by_file = {file: self.read_records(file, _STREAMS) for file in files}
        podcast_names = _detect_podcasts(streams_by_file)
        for streams in streams_by_file.values():
            plays = []
            for stream in streams:
                if reason := _get_skip_reason(stream, podcast_names):
                    skipped[reason] += 1
                else:
                    plays.append(stream)
            columns = [[play.get(key) for play in plays] for key in ("artist", "track", "ended_at")]
            yield pa.table([pa.repeat(self._user, len(plays)), *columns], schema=EXPORTED_PLAYS)


def _detect_podcasts(streams_by_file: Mapping[InputFile, list[Stream]]) -> set[str]:
    """Return the artists that are podcasts. Older account data does not mark them, so the durations decide."""
    durations_by_artist: dict[str, list[float]] = defaultdict(list)
    for file, streams in streams_by_file.items():
        if "_music_" not in Path(str(file)).name:  # newer account data has separate files for podcasts
            for stream in streams:
                if "episode" not in stream:
                    durations_by_artist[stream.get("artist") or ""].append(stream["milliseconds"] or 0)
    return {
        artist
        for artist, durations in durations_by_artist.items()
        if max(durations) > MAX_TRACK_MILLISECONDS
        and 2 * sum(duration for duration in durations if duration >= PODCAST_PLAY_MILLISECONDS) > sum(durations)
    }


def _get_skip_reason(stream: Stream, podcast_names: set[str]) -> str | None:
    if stream.get("episode") or stream.get("audiobook_title") or stream.get("artist") in podcast_names:
        return "a podcast or an audiobook"
    if (stream["milliseconds"] or 0) < MIN_PLAY_MILLISECONDS:
        return f"played for under {MIN_PLAY_MILLISECONDS // 1000} seconds"
    if stream.get("artist") in (None, UNKNOWN_ARTIST):
        return NO_ARTIST
    return None
