-- A listener with a personal history, few of whose items any other user has.
-- Inputs: play_counts; $max_share, of the listener's items; $max_listener_count, beyond which a source is not personal.

WITH personal_sources AS (
    SELECT list(DISTINCT lower(user_id)) AS folded_user_ids
    FROM internal.plays
    GROUP BY source
    HAVING len(folded_user_ids) <= $max_listener_count
),
played_items AS (
    SELECT DISTINCT user_id, item_id
    FROM play_counts
    WHERE lower(user_id) IN (SELECT unnest(folded_user_ids) FROM personal_sources)
)
SELECT
    user_id,
    count(*) FILTER (total_user_count > 1) AS known_count,
    count(*) AS item_count,
    -- Items that another source has by the same name, but under an id of its own.
    count(*) FILTER (item_id IN (SELECT lower(title) FROM internal.items WHERE item_id <> lower(title)))
        AS unjoined_count
FROM played_items
JOIN internal.items USING (item_id)
GROUP BY user_id
HAVING known_count < $max_share * item_count
ORDER BY user_id;
