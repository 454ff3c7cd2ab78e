-- Applies the changes that find_staged_changes.sql collected. Applying them twice is harmless.
-- Inputs: that script's temporary tables.

INSERT INTO internal.plays BY NAME SELECT *, '' AS partition FROM new_plays ORDER BY user_id, played_at;

DELETE FROM internal.play_totals
WHERE (source, user_id, item_id) IN (SELECT (source, user_id, item_id) FROM new_play_totals);
INSERT INTO internal.play_totals BY NAME SELECT *, '' AS partition FROM new_play_totals;

DELETE FROM internal.track_totals
WHERE (source, user_id, item_id, track) IN (SELECT (source, user_id, item_id, track) FROM new_track_totals);
INSERT INTO internal.track_totals BY NAME SELECT *, '' AS partition FROM new_track_totals;

DELETE FROM internal.bookmarks
WHERE (source, user_id, item_id) IN (
    SELECT (source, user_id, item_id) FROM new_bookmarks
    UNION ALL SELECT (source, user_id, item_id) FROM deleted_bookmarks
);
INSERT INTO internal.bookmarks BY NAME SELECT *, '' AS partition FROM new_bookmarks;

DELETE FROM internal.item_metadata WHERE (source, item_id) IN (SELECT (source, item_id) FROM new_item_metadata);
INSERT INTO internal.item_metadata BY NAME SELECT *, '' AS partition FROM new_item_metadata;
