-- Creates `marked` (one row per input row), `train`, and `test` (one row per relevant held-out pair).
-- Inputs: the view `given` ("user", item, value, time, is_test), and the variables split, salt and min_relevant_value.
-- A salted hash breaks ties and orders `train`, so the order of the input file carries no information.

CREATE TABLE marked AS
WITH hashed AS (
    SELECT
        "user"::VARCHAR AS "user", item::VARCHAR AS item, coalesce(value::DOUBLE, 1) AS value, time::BIGINT AS time, is_test,
        md5("user" || ':' || item || getvariable('salt')) AS shuffle
    FROM given
)
SELECT
    *,
    dense_rank() OVER (ORDER BY "user") - 1 AS user_index,
    dense_rank() OVER (ORDER BY item) - 1 AS item_index,
    least(CASE getvariable('split') WHEN 'next' THEN 1 ELSE 10 END, count(*) OVER history // 2) AS quota,
    CASE getvariable('split')
        WHEN 'fixed' THEN is_test
        WHEN 'date' THEN time > quantile_disc(time, 0.8) OVER ()
        WHEN 'random' THEN row_number() OVER (history ORDER BY shuffle) <= quota
        ELSE row_number() OVER (history ORDER BY time DESC, shuffle) <= quota
    END AS is_held_out
FROM hashed
WINDOW history AS (PARTITION BY "user");

CREATE TABLE train AS FROM marked WHERE NOT is_held_out ORDER BY shuffle;

CREATE TABLE test AS
SELECT DISTINCT user_index, item_index, 1 AS value
FROM marked ANTI JOIN train USING (user_index, item_index)
WHERE is_held_out AND value >= getvariable('min_relevant_value') AND "user" IN (SELECT "user" FROM train);
