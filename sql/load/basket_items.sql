-- One row is an item in a basket, repeats included. Basket keys count from 0, and each source has its own basket ids.
-- Inputs: none.

SELECT
    (dense_rank() OVER (ORDER BY source, basket_id) - 1)::INTEGER AS basket_key,
    item_key,
    is_available AND item_key IN (SELECT item_key FROM internal.visible_items) AS is_recommendable
FROM internal.baskets
JOIN internal.items USING (item_id)
WHERE NOT is_private;
