"""Derives interactions from the stored plays and play totals."""

from typing import NamedTuple

import pyarrow as pa

from connectors.batch import INTERACTIONS
from connectors.settings import Level
from pipelines.common.sql import Connection, execute_script

MIN_KNOWN_SHARE = 0.25  # of a listener's items; below it, the summary says that the community is a poor match
MAX_PERSONAL_LISTENER_COUNT = 10  # a source with more listeners is a community itself
NO_TRACK = 'a play with no track, which level = "track" needs'
COMMUNITY_ADVICE = "To improve that, add listeners with similar taste: tastebud add DATASET listenbrainz NAME."
ITEM_KEY_ADVICE = 'A table source has more under its own ids. To join them, set `item_key = "artist"` in the config.'


class PlayInteractions(NamedTuple):
    rows: pa.Table  # INTERACTIONS; the values of one pair are summed
    notes: list[str]


def derive_play_interactions(connection: Connection, level: Level) -> PlayInteractions:
    """Return the listeners' play counts by artist or by track. Tracks are added to item_descriptions."""
    execute_script(connection, "load/play_counts", level=level)
    if level == "track":
        execute_script(connection, "load/describe_tracks")
    counts = connection.table("play_counts")
    rows = counts.filter("item_id IS NOT NULL").select(*INTERACTIONS.names).to_arrow_table().cast(INTERACTIONS)
    [(trackless_count,)] = counts.filter("item_id IS NULL").sum("value").fetchall()
    notes = [f"Skipped {trackless_count:,.0f}: {NO_TRACK}."] if trackless_count else []
    return PlayInteractions(rows, notes)


def describe_community_coverage(connection: Connection, level: Level) -> list[str]:
    """Return a note for each listener who shares few items with other users. internal.items must be filled."""
    limits = {"max_share": MIN_KNOWN_SHARE, "max_listener_count": MAX_PERSONAL_LISTENER_COUNT}
    listeners = execute_script(connection, "load/community_coverage", **limits).fetchall()
    return [
        f"Only {known_count:,} of the {item_count:,} {level}s that {user_id} played are known to the community. "
        + (ITEM_KEY_ADVICE if unjoined_count > known_count else COMMUNITY_ADVICE)
        for user_id, known_count, item_count, unjoined_count in listeners
    ]
