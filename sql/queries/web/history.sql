-- One of the $n latest public items of $user_id, with totals over all of them.

SELECT
    item_id, title, url, value, occurred_at,
    count(*) OVER () AS item_count,
    avg(value) OVER () AS mean_value
FROM user_history
WHERE user_id = $user_id
ORDER BY occurred_at DESC NULLS LAST, value DESC, item_id
LIMIT $n;
