-- Deletes the cursor entries about pages and artists that no user has, such as those that only a forgotten user had.

DELETE FROM internal.cursors
WHERE entity_type IN ('url', 'artist') AND name NOT IN (
    SELECT unnest([item_id, coalesce(url, item_id)]) FROM internal.bookmarks
    UNION SELECT item_id FROM internal.plays
    UNION SELECT item_id FROM internal.play_totals
    UNION SELECT item_id FROM internal.track_totals
);
