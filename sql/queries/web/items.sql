-- A visible item whose id is in $item_ids.

SELECT item_id, title, url, coalesce(tags, []) AS tags, user_count
FROM internal.visible_items
WHERE item_id IN (SELECT unnest($item_ids::VARCHAR[]));
