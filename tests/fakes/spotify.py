"""The records of Spotify's two streaming histories."""

from datetime import UTC, datetime

IP_ADDRESS = "203.0.113.77"


def render_account_stream(ended_at, artist, track, milliseconds=200_000):
    end_time = f"{datetime.fromtimestamp(ended_at, UTC):%Y-%m-%d %H:%M}"
    return {"endTime": end_time, "artistName": artist, "trackName": track, "msPlayed": milliseconds}


def render_extended_stream(ended_at, artist, track, milliseconds=200_000):
    return {
        "ts": f"{datetime.fromtimestamp(ended_at, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "platform": "android",
        "ms_played": milliseconds,
        "conn_country": "NL",
        "ip_addr": IP_ADDRESS,
        "master_metadata_track_name": track,
        "master_metadata_album_artist_name": artist,
        "master_metadata_album_album_name": "Album",
        "spotify_track_uri": f"spotify:track:{ended_at:022}",
        **dict.fromkeys(("episode_name", "episode_show_name", "spotify_episode_uri")),
        **dict.fromkeys(("audiobook_title", "audiobook_uri", "audiobook_chapter_uri", "audiobook_chapter_title")),
        **dict.fromkeys(("reason_start", "reason_end"), "trackdone"),
        **dict.fromkeys(("shuffle", "skipped", "offline", "incognito_mode"), False),
        "offline_timestamp": ended_at,
    }
