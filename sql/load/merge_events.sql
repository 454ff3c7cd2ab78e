-- A pair that has rows in internal.events, in key order: its latest rating or its summed count.
-- Inputs: $kind; $private_key, the partition key of a private bookmark.

WITH counted_events AS (
    -- A private row must not affect the value or the time of a pair that is also public.
    SELECT *, partition_key = $private_key AS is_private
    FROM internal.events
    QUALIFY is_private = min(is_private) OVER (PARTITION BY user_key, item_key)
)
SELECT
    CASE $kind
        -- Decimals give the same total in any order. A total that returns have cancelled is unrated.
        WHEN 'counts' THEN nullif(greatest(sum(CASE $kind WHEN 'counts' THEN value END::DECIMAL(38, 15)), 0), 0)::DOUBLE
        -- With no time, or an equal one, the later row is the later rating. arg_max ignores unrated rows.
        ELSE arg_max(value, (coalesce(occurred_at, TIMESTAMP '-infinity'), partition_key, position))
    END AS value,
    -- A return is no sign of recent interest.
    coalesce(max(occurred_at) FILTER ($kind = 'ratings' OR value > 0), max(occurred_at)) AS occurred_at,
    bool_and(is_private) AS is_private
FROM counted_events
GROUP BY user_key, item_key
ORDER BY user_key, item_key;
