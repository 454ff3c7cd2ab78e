-- One item that is not private and whose id is in the list $item_ids.

SELECT item_id, title, user_count
FROM internal.items
WHERE item_id IN (SELECT unnest($item_ids::VARCHAR[])) AND NOT is_private;
