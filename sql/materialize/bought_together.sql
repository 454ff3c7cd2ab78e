-- One row is a companion of an item.
-- Inputs: the Arrow table companions(item_key, rank, other_item_key, baskets, lift).

INSERT INTO bought_together (item_id, rank, other_item_id, baskets, lift)
SELECT item.item_id, rank, other.item_id, baskets, lift
FROM companions
JOIN internal.items AS item ON item.item_key = companions.item_key
JOIN internal.items AS other ON other.item_key = companions.other_item_key
ORDER BY companions.item_key, rank;
