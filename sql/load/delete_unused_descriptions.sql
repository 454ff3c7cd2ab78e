-- Deletes what the sources said about an item that came only with rows that are now gone, such as a forgotten user's.

CREATE OR REPLACE TEMP TABLE unused_item_ids AS
SELECT item_id FROM internal.item_metadata AS metadata
WHERE (source, partition) NOT IN (SELECT (source, name) FROM internal.partitions WHERE is_catalogue)
EXCEPT SELECT item_id FROM internal.items
EXCEPT SELECT item_id FROM internal.plays
EXCEPT SELECT item_id FROM internal.play_totals
EXCEPT SELECT item_id FROM internal.track_totals;

DELETE FROM internal.item_metadata WHERE item_id IN (FROM unused_item_ids);
DELETE FROM internal.tag_times WHERE item_id IN (FROM unused_item_ids);
DELETE FROM internal.source_attributes WHERE item_id IN (FROM unused_item_ids);
