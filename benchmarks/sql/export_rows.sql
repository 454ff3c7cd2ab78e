-- One row is a synthetic recommendation, with the public table's columns and titles of typical length.
-- Inputs: $row_count.
CREATE TABLE exported_rows AS
SELECT
    (100000 + row_index // 20)::VARCHAR AS user_id,
    (row_index % 20 + 1)::INTEGER AS rank,
    (hash(row_index) % 50000)::VARCHAR AS item_id,
    'Recommended product number ' || item_id AS title,
    1 / (rank + hash(row_index) % 1000 / 1000) AS score,
    'auto' AS model,
    'Purchased product number ' || hash(-row_index) % 50000 AS because,
    NULL::DOUBLE AS predicted_rating
FROM range($row_count) AS row_indices(row_index);
