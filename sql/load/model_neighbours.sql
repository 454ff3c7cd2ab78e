-- One row is a neighbour of an item with a positive score, by key, in the order of item and rank.

SELECT own.item_key, other.item_key AS other_key, score AS weight
FROM item_similarities AS similarities
JOIN internal.items AS own ON own.item_id = similarities.item_id
JOIN internal.items AS other ON other.item_id = similarities.other_item_id
WHERE score > 0
ORDER BY own.item_key, rank;
