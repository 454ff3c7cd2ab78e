-- Stores the number of rows in each partition, which the next run's shrink guard compares with.
-- Input: interaction_counts (partition_key, row_count).

WITH bookmarked_pairs AS (
    -- A bookmark that was skipped as private still counts, through its flag. A flag with no user is a whole feed's.
    SELECT source, partition, user_id, sha256(item_id) FROM internal.bookmarks
    UNION SELECT source, '', user_id, item_hash FROM internal.privacy_flags WHERE is_listed AND user_id != ''
),
other_counts AS (
    SELECT source, partition AS name, count(*) AS row_count
    FROM (
        SELECT source, partition FROM bookmarked_pairs
        UNION ALL SELECT source, partition FROM internal.plays
        UNION ALL SELECT source, partition FROM internal.play_totals
        UNION ALL SELECT source, partition FROM internal.track_totals
        UNION ALL SELECT source, partition FROM internal.film_ratings
    )
    GROUP BY ALL
)
UPDATE internal.partitions AS own
SET row_count =
    coalesce((SELECT row_count FROM other_counts WHERE source = own.source AND name = own.name), 0)
    + coalesce((SELECT row_count FROM interaction_counts WHERE partition_key = own.partition_key), 0);
