-- One row per text in the list $candidate_ids that is an item's id or link, with the keys of those items.

SELECT candidate_id, list(item_key) AS item_keys
FROM (SELECT item_key, unnest([item_id, url]) AS candidate_id FROM internal.items)
WHERE candidate_id IN (SELECT unnest($candidate_ids::VARCHAR[]))
GROUP BY candidate_id;
