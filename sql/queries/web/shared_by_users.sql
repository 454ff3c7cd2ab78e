-- Creates shared_rows: an item that the users $a and $b both hold publicly. A hidden item has no name.
-- Creates compared_vectors: one row with the size and norm of both sides.
-- Unlike user_similarity, it leaves out the private rows of $a, whose page anyone may open.

CREATE TEMPORARY TABLE shared_rows AS
SELECT
    item_id AS id, title AS name, value_a, value_b,
    internal.transform_value(kind, value_a) AS x, internal.transform_value(kind, value_b) AS y
FROM internal.join_user_rows($a, $b)
SEMI JOIN internal.join_user_rows($b, $a) USING (item_key)
LEFT JOIN internal.visible_items USING (item_key)
CROSS JOIN internal.scale
WHERE value_a IS NOT NULL AND value_b IS NOT NULL;

CREATE TEMPORARY TABLE compared_vectors AS
SELECT
    (SELECT public_vector FROM internal.find_user($a)) AS vector_a,
    (SELECT public_vector FROM internal.find_user($b)) AS vector_b;
