-- One of the $n nearest neighbours of the item source_id, which is in $item_ids.

WITH pairs AS MATERIALIZED (
    SELECT item_id AS source_id, rank, other_item_id AS item_id, overlap, score
    FROM item_similarities
    WHERE item_similarities.item_id IN $item_ids AND rank <= $n
)
SELECT source_id, item_id, title, url, overlap, score
FROM pairs
JOIN internal.visible_items USING (item_id)
ORDER BY source_id, rank;
