-- One of the $n items that are most associated with $item_id in baskets.

SELECT rank, other_item_id, title, baskets, lift
FROM bought_together AS pairs
JOIN internal.visible_items AS other ON other.item_id = other_item_id
WHERE pairs.item_id = $item_id AND rank <= $n
ORDER BY rank;
