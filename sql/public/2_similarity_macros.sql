-- The four similarity measures for one pair. pipelines/kernels/measures.py computes the same for all pairs.

-- One row. `value_pairs` lists the values {a, b} that two vectors share; each vector is given as {size, norm}.
CREATE OR REPLACE MACRO internal.compute_measures(value_pairs, vector_a, vector_b) AS TABLE
WITH sums AS (
    SELECT
        count(*) AS n,
        sum((pair.a - pair.b) ** 2) AS squared_distance,
        sum(pair.a * pair.b) AS dot_product,
        CASE WHEN min(pair.a) < max(pair.a) AND min(pair.b) < max(pair.b) THEN corr(pair.a, pair.b) END AS correlation
    FROM (SELECT unnest(value_pairs) AS pair)
),
vectors AS (
    SELECT vector_a AS first_vector, vector_b AS second_vector
)
SELECT
    n AS overlap,
    coalesce(1 / (1 + sqrt(squared_distance)), 0) AS euclidean,
    coalesce(correlation, 0) AS pearson,
    coalesce(n / nullif(first_vector.size + second_vector.size - n, 0), 0) AS jaccard,
    coalesce(dot_product / nullif(first_vector.norm * second_vector.norm, 0), 0) AS cosine
FROM sums, vectors;

-- DuckDB substitutes an argument's text into a macro, so in `FROM users, people_like(user_id)` a column of the macro
-- could capture the caller's. No macro has a user_id or an item_id in scope where it uses an argument.
CREATE OR REPLACE MACRO internal.find_user(requested_id) AS TABLE
SELECT
    user_key,
    {'size': rated_count, 'norm': norm} AS vector,
    {'size': public_item_count, 'norm': public_norm} AS public_vector
FROM (SELECT user_key, user_id AS stored_id, rated_count, norm, public_item_count, public_norm FROM internal.users)
WHERE stored_id = requested_id::VARCHAR;

CREATE OR REPLACE MACRO internal.find_item(requested_id) AS TABLE
SELECT item_key, {'size': user_count, 'norm': norm} AS vector
FROM (SELECT item_key, item_id AS stored_id, user_count, norm FROM internal.items)
WHERE stored_id = requested_id::VARCHAR;

-- One row per item that both users have. The viewer's private rows count, and the other user's do not.
CREATE OR REPLACE MACRO internal.join_user_rows(viewer_id, other_id) AS TABLE
SELECT item_key, viewer_rows.value AS value_a, other_rows.value AS value_b
FROM internal.interactions AS viewer_rows
JOIN internal.public_interactions AS other_rows USING (item_key)
WHERE viewer_rows.user_key = (SELECT user_key FROM internal.find_user(viewer_id))
    AND other_rows.user_key = (SELECT user_key FROM internal.find_user(other_id));

-- One row per user who has both items publicly.
CREATE OR REPLACE MACRO internal.join_item_rows(first_id, second_id) AS TABLE
SELECT
    user_key,
    first_rows.item_key AS key_a,
    second_rows.item_key AS key_b,
    first_rows.value AS value_a,
    second_rows.value AS value_b
FROM internal.public_interactions AS first_rows
JOIN internal.public_interactions AS second_rows USING (user_key)
WHERE first_rows.item_key = (SELECT item_key FROM internal.find_item(first_id))
    AND second_rows.item_key = (SELECT item_key FROM internal.find_item(second_id));

CREATE OR REPLACE MACRO user_similarity(a, b) AS TABLE
FROM internal.compute_measures(
    (
        SELECT list({'a': internal.transform_value(kind, value_a), 'b': internal.transform_value(kind, value_b)})
        FROM internal.join_user_rows(a, b), internal.scale
        WHERE value_a IS NOT NULL AND value_b IS NOT NULL
    ),
    (SELECT vector FROM internal.find_user(a)),
    (SELECT public_vector FROM internal.find_user(b))
);
COMMENT ON MACRO TABLE user_similarity IS 'One row: the overlap of two users and all four measures. The private rows of user a are included, and those of user b are not.';

CREATE OR REPLACE MACRO item_similarity(a, b) AS TABLE
FROM internal.compute_measures(
    (
        SELECT list({'a': internal.transform_value(kind, value_a), 'b': internal.transform_value(kind, value_b)})
        FROM internal.join_item_rows(a, b), internal.scale
        WHERE value_a IS NOT NULL AND value_b IS NOT NULL
    ),
    (SELECT vector FROM internal.find_item(a)),
    (SELECT vector FROM internal.find_item(b))
);
COMMENT ON MACRO TABLE item_similarity IS 'One row: the overlap of two items and all four measures, from public rows.';
