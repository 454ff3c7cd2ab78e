-- Stores each item with its counts, its norm and its description, and each owner's description of a private one.
-- Inputs: item_totals (item_key, item_id, and row_count, rated_count, like_count and sum_of_squares as public_* and
-- private_*); user_totals (user_key, user_id); item_descriptions; saved_bookmarks, a copy of internal.distinct_bookmarks.

INSERT INTO internal.items BY NAME
-- The first partition that gives a column wins.
WITH described AS (
    SELECT
        item_id,
        arg_min(nullif(title, ''), (partition_key, title)) AS title,
        arg_min(url, (partition_key, url)) AS url,
        arg_min(nullif(tags, []), (partition_key, tags)) AS tags,
        bool_or(is_catalogue) AS is_in_catalogue
    FROM item_descriptions
    GROUP BY item_id
),
keyed_items AS (
    SELECT *, public_row_count = 0 AND private_row_count > 0 AND is_in_catalogue IS NOT true AS is_private
    FROM item_totals
    LEFT JOIN described USING (item_id)
),
-- Private bookmarks describe only a private item, which no other user is shown.
describing_bookmarks AS (
    FROM saved_bookmarks WHERE NOT is_private OR item_id IN (SELECT item_id FROM keyed_items WHERE is_private)
),
saved_pages AS (
    SELECT item_id, arg_min(nullif(title, ''), (saved_at, user_id)) AS title, arg_min(url, (saved_at, user_id)) AS url
    FROM describing_bookmarks
    GROUP BY item_id
),
saved_tags AS (
    SELECT
        item_id,
        list(tag ORDER BY use_count DESC, tag) AS tags,
        list(first_used_at ORDER BY use_count DESC, tag) AS tag_times
    FROM (
        SELECT item_id, tag, count(*) AS use_count, min(saved_at) AS first_used_at
        FROM describing_bookmarks, unnest(tags) AS given (tag)
        GROUP BY item_id, tag
    )
    GROUP BY item_id
),
described_tag_times AS (
    SELECT item_id, map(list(tag), list(first_used_at)) AS time_by_tag
    FROM (SELECT item_id, tag, min(first_used_at) AS first_used_at FROM internal.tag_times GROUP BY item_id, tag)
    GROUP BY item_id
)
SELECT
    item_key,
    item_id,
    coalesce(item.title, saved_pages.title, item_id) AS title,
    coalesce(item.url, saved_pages.url) AS url,
    coalesce(item.tags, saved_tags.tags, []) AS tags,
    coalesce([time_by_tag[tag] FOR tag IN item.tags], saved_tags.tag_times, []) AS tag_times,
    is_private,
    false AS is_hidden,
    true AS is_available,
    public_row_count + private_row_count AS total_user_count,
    public_rated_count AS user_count,
    public_like_count AS like_count,
    sqrt(public_sum_of_squares) AS norm
FROM keyed_items AS item
LEFT JOIN saved_pages USING (item_id)
LEFT JOIN saved_tags USING (item_id)
LEFT JOIN described_tag_times USING (item_id)
ORDER BY item_key;

INSERT INTO internal.private_labels BY NAME
SELECT user_key, item_key, coalesce(nullif(saved.title, ''), item_id) AS title, saved.url, saved.tags
FROM saved_bookmarks AS saved
JOIN user_totals USING (user_id)
JOIN internal.items AS item USING (item_id)
WHERE item.is_private
ORDER BY user_key, item_key;
