-- One row is a synthetic shop event. A purchase belongs to an order of up to four items. For PostgreSQL.
-- Inputs: row_count, formatted in, since CREATE TABLE takes no parameters.

CREATE TABLE events AS
SELECT
    abs(hashint4(id / 20)) % 50000 AS customer_id,
    'SKU-' || floor(20000 * power(abs(hashint4(id)) / 2147483648.0::float8, 3)) AS sku,
    (ARRAY['purchase', 'cart', 'view', 'view', 'view'])[1 + id % 5] AS event_type,
    CASE WHEN id % 5 = 0 THEN id / 20 END AS order_id,
    TIMESTAMPTZ '2024-01-01 00:00+00' + id * INTERVAL '30 seconds' AS created_at
FROM generate_series(1, {row_count}) AS id;
