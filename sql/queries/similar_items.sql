-- One of the $n nearest neighbours of $item_id.

SELECT rank, other_item_id, title, similarity, overlap, score
FROM item_similarities AS neighbours
JOIN internal.visible_items AS other ON other.item_id = other_item_id
WHERE neighbours.item_id = $item_id AND rank <= $n
ORDER BY rank;
