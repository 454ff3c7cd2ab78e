-- A tag in lower case, as internal.list_candidates compares it, and the keys of the visible items that have it.

SELECT lower(tag) AS lowercase_tag, list(item_key) AS item_keys
FROM (SELECT item_key, unnest(tags) AS tag FROM internal.visible_items)
GROUP BY lowercase_tag;
