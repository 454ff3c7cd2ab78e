-- One item that $user_id has dismissed, latest first. An item that is no longer visible has its id as title.

SELECT user_id, item_id, coalesce(title, item_id) AS title
FROM dismissals
LEFT JOIN internal.visible_items USING (item_id)
WHERE user_id = $user_id
ORDER BY dismissed_at DESC, item_id;
