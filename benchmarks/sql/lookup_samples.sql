-- One row is a user of a deterministic sample of $n, with one of their items and their first recommendation.

WITH sampled_users AS (
    SELECT user_id, item_id AS recommended FROM recommendations WHERE rank = 1 ORDER BY hash(user_id) LIMIT $n
),
sampled_pairs AS (
    SELECT user_id, recommended, arg_min(item_id, hash(user_id, item_id)) AS item_id
    FROM sampled_users JOIN user_history USING (user_id)
    GROUP BY user_id, recommended
)
SELECT
    user_id AS user, item_id AS item, title, recommended,
    coalesce(lead(user_id) OVER by_id, first(user_id) OVER by_id) AS other_user,
    coalesce(lead(item_id) OVER by_id, first(item_id) OVER by_id) AS other_item
FROM sampled_pairs JOIN items USING (item_id)
WINDOW by_id AS (ORDER BY user_id);
