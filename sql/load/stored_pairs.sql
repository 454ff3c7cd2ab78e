-- A user and an item that the source $source gave, once for each of its rows.

SELECT user_id, item_id
FROM (
    SELECT user_key, item_key, partition_key FROM internal.interactions
    UNION ALL SELECT user_key, item_key, partition_key FROM internal.events
)
JOIN internal.partitions USING (partition_key)
JOIN internal.users USING (user_key)
JOIN internal.items USING (item_key)
WHERE source = $source
UNION ALL SELECT user_id, item_id FROM internal.plays WHERE source = $source
UNION ALL SELECT user_id, item_id FROM internal.play_totals WHERE source = $source
UNION ALL SELECT user_id, item_id FROM internal.track_totals WHERE source = $source
UNION ALL SELECT user_id, item_id FROM internal.bookmarks WHERE source = $source
UNION ALL SELECT user_id, title FROM internal.film_ratings WHERE source = $source;
