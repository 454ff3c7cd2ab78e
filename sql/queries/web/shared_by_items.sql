-- Creates shared_rows: a user who holds both of the items $a and $b publicly.
-- Creates compared_vectors: one row with the size and norm of both sides.
-- Finding an item's users scans every interaction, so one scan serves both items, the measures and the plot.

CREATE TEMPORARY TABLE shared_rows AS
WITH item_rows AS MATERIALIZED (
    SELECT user_key, item_key, value
    FROM internal.public_interactions
    WHERE item_key IN (SELECT item_key FROM internal.visible_items WHERE item_id IN ($a, $b))
)
SELECT
    user_id AS id, user_id AS name, rows_a.value AS value_a, rows_b.value AS value_b,
    internal.transform_value(kind, value_a) AS x, internal.transform_value(kind, value_b) AS y
FROM item_rows AS rows_a
JOIN item_rows AS rows_b USING (user_key)
JOIN internal.users USING (user_key)
CROSS JOIN internal.scale
WHERE rows_a.item_key = (SELECT item_key FROM internal.find_item($a))
    AND rows_b.item_key = (SELECT item_key FROM internal.find_item($b))
    AND value_a IS NOT NULL AND value_b IS NOT NULL;

CREATE TEMPORARY TABLE compared_vectors AS
SELECT
    (SELECT vector FROM internal.find_item($a)) AS vector_a,
    (SELECT vector FROM internal.find_item($b)) AS vector_b;
