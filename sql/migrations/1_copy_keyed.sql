-- Moves the keyed rows from the format 1 tables into the current ones, and marks those that are private.

INSERT INTO internal.scale BY NAME FROM internal.format_1_scale;

INSERT INTO internal.events BY NAME SELECT * RENAME (source_key AS partition_key) FROM internal.repeats;

CREATE TEMP TABLE private_bookmarks AS
SELECT user_key, item_key, coalesce(nullif(saved.title, ''), item_id) AS title, saved.url, saved.tags
FROM internal.distinct_bookmarks AS saved
JOIN internal.format_1_users AS owner ON nfc_normalize(owner.user_id) = saved.user_id
JOIN internal.format_1_items USING (item_id)
WHERE saved.is_private;

INSERT INTO internal.interactions BY NAME
SELECT
    * RENAME (source_key AS partition_key),
    (user_key, item_key) IN (SELECT (user_key, item_key) FROM private_bookmarks) AS is_private
FROM internal.format_1_interactions
ORDER BY user_key, item_key;

-- A private bookmark has the value 1.
INSERT INTO internal.users BY NAME
SELECT
    user_key, user_id, item_count, item_count AS rated_count, norm,
    item_count - count(item_key) AS public_item_count,
    sqrt(greatest(norm * norm - count(item_key) * ln(2) * ln(2), 0)) AS public_norm
FROM internal.format_1_users
LEFT JOIN private_bookmarks USING (user_key)
GROUP BY user_key, user_id, item_count, norm
ORDER BY user_key;

INSERT INTO internal.items BY NAME
WITH counted_items AS (
    SELECT *, (SELECT count(*) FROM private_bookmarks WHERE item_key = item.item_key) AS private_count
    FROM internal.format_1_items AS item
)
SELECT
    item_key, item_id, title, url, tags, [NULL::TIMESTAMP FOR tag IN tags] AS tag_times,
    private_count > 0 AND private_count = user_count AS is_private,
    is_hidden,
    true AS is_available,
    user_count AS total_user_count,
    user_count - private_count AS user_count,
    like_count - private_count AS like_count,
    sqrt(greatest(norm * norm - private_count * ln(2) * ln(2), 0)) AS norm
FROM counted_items
ORDER BY item_key;

INSERT INTO internal.private_labels BY NAME
FROM private_bookmarks WHERE item_key IN (SELECT item_key FROM internal.items WHERE is_private);
