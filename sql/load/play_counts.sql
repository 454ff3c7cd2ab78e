-- Creates the temporary table play_counts. One row: a listener's plays of an item on one day, or those of a service's
-- total that no single play accounts for. item_id is null for plays that name no track in a dataset of tracks.
-- Input: $level, artist or track.

CREATE OR REPLACE TEMP TABLE play_counts AS
WITH daily_plays AS MATERIALIZED (
    SELECT
        user_id,
        CASE $level WHEN 'track' THEN track_id ELSE item_id END AS counted_id,
        min(item_id) AS artist_id,
        min(track) AS track,
        count(*) AS play_count,
        max(played_at) AS played_at
    FROM internal.distinct_plays
    GROUP BY user_id, counted_id, played_at::DATE
),
source_totals AS (
    SELECT source, user_id, item_id AS counted_id, item_id AS artist_id, NULL AS track, plays
    FROM internal.play_totals
    WHERE $level = 'artist'
    UNION ALL
    -- Versions of one track, such as its remasters, are summed.
    SELECT
        source, user_id, item_id || ' - ' || internal.normalize_track(track) AS counted_id,
        min(item_id), min(track), sum(plays)
    FROM internal.track_totals
    WHERE $level = 'track'
    GROUP BY source, user_id, counted_id
),
totals AS (
    SELECT spelling AS user_id, counted_id, min(artist_id) AS artist_id, min(track) AS track, max(plays) AS total
    FROM source_totals
    JOIN internal.listener_spellings ON folded_user_id = lower(source_totals.user_id)
    GROUP BY spelling, counted_id
),
histories AS (
    SELECT user_id, counted_id, sum(play_count) AS history_total FROM daily_plays GROUP BY user_id, counted_id
)
SELECT user_id, counted_id AS item_id, artist_id, track, play_count::DOUBLE AS value, played_at AS occurred_at
FROM daily_plays
UNION ALL
-- A history and a service's total count the same plays, so only the total's excess is added.
SELECT user_id, counted_id, artist_id, track, total - coalesce(history_total, 0) AS excess, NULL
FROM totals
LEFT JOIN histories USING (user_id, counted_id)
WHERE excess > 0;
