-- An item that $user_id holds privately, with the title that `because` would give it. Pages use it only for masking.

WITH private_rows AS MATERIALIZED (
    SELECT user_key, item_key
    FROM internal.interactions
    WHERE user_key = (SELECT user_key FROM internal.users WHERE user_id = $user_id) AND is_private
)
SELECT item_id, coalesce(labels.title, items.title) AS title
FROM private_rows
JOIN internal.items USING (item_key)
LEFT JOIN internal.private_labels AS labels USING (user_key, item_key);
