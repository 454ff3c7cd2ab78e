-- One of $n pseudo-random users, with three of the items in their list, and a tag and a filter if the dataset has any.
-- Every row's filter differs, so that the server has not cached its items.

WITH sampled_users AS (
    SELECT user_id FROM users ORDER BY hash(user_id) LIMIT $n
)
SELECT
    user_id,
    arg_min(item_id, rank) AS recommended_id,
    arg_max(item_id, rank) AS item_id,
    arg_max(title, rank) AS title,
    list(item_id ORDER BY rank)[2] AS other_item_id,
    (SELECT tag FROM top_tags WHERE rank = 1) AS tag,
    (
        SELECT name || '>=' || (median(number)::BIGINT - 1)
        FROM internal.attribute_values JOIN internal.attribute_types USING (name)
        WHERE type = 'number'
        GROUP BY name
        ORDER BY name
        LIMIT 1
    ) || '.' || row_number() OVER (ORDER BY user_id) || '1' AS filter
FROM recommendations
SEMI JOIN sampled_users USING (user_id)
GROUP BY user_id
HAVING count(*) >= 3
ORDER BY hash(user_id);
