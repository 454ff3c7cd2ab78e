-- One row: the rank that the visible item $item_id has in popular_items, without sorting every item.

SELECT count(*) AS popularity_rank
FROM internal.visible_items AS other, (FROM internal.visible_items WHERE item_id = $item_id) AS item
WHERE other.like_count > item.like_count OR (other.like_count = item.like_count AND other.item_key <= item.item_key);
