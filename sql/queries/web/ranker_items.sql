-- One row per item, in key order. is_candidate: it may be recommended.

SELECT item_id, title, is_private, item_key IN (SELECT item_key FROM internal.list_candidates(NULL, NULL)) AS is_candidate
FROM internal.items
ORDER BY item_key;
