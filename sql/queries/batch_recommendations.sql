-- One of $n recommendations for a requested user, among the items that have all $tags and pass all $filters.
-- Inputs: requested_users (request_index, user_id, is_outdated); and ranked_rows, with the columns of `recommendations`,
-- which covers the known users whose stored list is_outdated if $uses_kernels. Users with neither are scored here.

WITH stored_rows AS MATERIALIZED (
    SELECT user_id, rank, item_id, title, score, model, because, predicted_rating
    FROM recommendations
    WHERE user_id IN (SELECT user_id FROM requested_users WHERE NOT is_outdated) AND rank <= $n
),
remaining_users AS (
    SELECT list(user_id) AS ids
    FROM requested_users
    ANTI JOIN stored_rows USING (user_id)
    WHERE NOT ($uses_kernels AND is_outdated AND user_id IN (SELECT user_id FROM internal.users))
),
all_rows AS (
    FROM stored_rows
    UNION ALL BY NAME
    FROM ranked_rows
    UNION ALL BY NAME
    FROM recommend_to_users((SELECT ids FROM remaining_users), n := $n, tags := $tags, filters := $filters)
)
SELECT user_id, rank, item_id, title, score, model, because, predicted_rating
FROM all_rows
JOIN requested_users USING (user_id)
ORDER BY request_index, rank;
