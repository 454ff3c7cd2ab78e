"""Listening histories for the tests of the music services."""

import time
from datetime import UTC, datetime

from connectors.keys import normalize_artist

DAY = 86_400
NOW = int(time.time())


def generate_history(play_count, step=3_600):
    return [(NOW - (play_count - n) * step, f"Artist {n % 7}", f"Track {n}") for n in range(play_count)]


def list_served_plays(server, user="Ann"):
    """Return the plays of `user` in the form of `CrawlStore.plays`."""
    return {
        (user, normalize_artist(artist), track, datetime.fromtimestamp(played_at, UTC).replace(tzinfo=None))
        for played_at, artist, track in server.listeners[user].plays
    }
