-- One of the $n most liked visible items, with the columns of items.sql.

SELECT item_id, title, url, coalesce(tags, []) AS tags, user_count
FROM internal.visible_items
WHERE user_count > 0
ORDER BY like_count DESC, item_key
LIMIT $n;
