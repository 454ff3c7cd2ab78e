-- What the models and their results need of an item, in key order.

-- A private item's text belongs to one owner, so it comes from internal.private_labels instead.
SELECT
    CASE WHEN is_private THEN item_id ELSE title END AS title,
    CASE WHEN is_private THEN item_id ELSE url END AS url,
    CASE WHEN is_private THEN [] ELSE tags END AS tags,
    CASE WHEN is_private THEN [] ELSE tag_times END AS tag_times,
    is_private,
    is_hidden,
    is_available
FROM internal.items
ORDER BY item_key;
