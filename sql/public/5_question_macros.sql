-- Look-ups of items, neighbours and overlaps. None returns a private or hidden item, or another user's private row.

CREATE OR REPLACE MACRO search_items(typed) AS TABLE
SELECT
    row_number() OVER (ORDER BY is_id_match DESC, match_level, item.user_count DESC, item_id) AS rank,
    item_id, item.title, url, internal.join_tags(tags) AS tags, item.user_count,
    is_id_match OR match_level = least(min(match_level) OVER (), 3) AS is_exact
FROM internal.match_items(nullif(trim(typed::VARCHAR), ''), [typed::VARCHAR])
JOIN internal.visible_items AS item USING (item_key)
ORDER BY rank;
COMMENT ON MACRO TABLE search_items IS 'An item that matches a search text: by id or link first, then by whole title, then by its words; ties are ordered by user_count. is_exact marks an id, a link or the closest whole title.';

CREATE OR REPLACE MACRO items_like(typed, n := 10) AS TABLE
WITH first_match AS (
    SELECT item_id FROM search_items(typed) WHERE rank = 1
)
SELECT
    rank, other_item_id AS item_id, other_title AS title, other_url AS url, other_tags AS tags,
    similarity, overlap, score, pair.title AS like_title
FROM similar_items AS pair
WHERE pair.item_id = (FROM first_match) AND rank <= n
ORDER BY rank;
COMMENT ON MACRO TABLE items_like IS 'A nearest neighbour of the first result of search_items, whose title is like_title.';

CREATE OR REPLACE MACRO people_like(person, n := 10) AS TABLE
WITH neighbours AS (
    FROM user_similarities AS pair (own_id, rank, neighbour_id) WHERE own_id = person::VARCHAR AND rank <= n
)
SELECT rank, neighbour_id AS user_id, similarity, overlap, score FROM neighbours ORDER BY rank;
COMMENT ON MACRO TABLE people_like IS 'A nearest neighbour of a user. Empty if similar_users = 0.';

CREATE OR REPLACE MACRO shared_items(a, b) AS TABLE
SELECT item_id, title, value_a, value_b
FROM internal.join_user_rows(a, b)
JOIN internal.visible_items USING (item_key)
ORDER BY least(value_a, value_b) DESC, item_id;
COMMENT ON MACRO TABLE shared_items IS 'An item that user a has and user b has publicly, with both values. Ordered by the lower value, descending.';

CREATE OR REPLACE MACRO shared_users(a, b) AS TABLE
SELECT user_id, value_a, value_b
FROM internal.join_item_rows(a, b)
JOIN internal.users USING (user_key)
WHERE key_a IN (SELECT item_key FROM internal.visible_items) AND key_b IN (SELECT item_key FROM internal.visible_items)
ORDER BY least(value_a, value_b) DESC, user_id;
COMMENT ON MACRO TABLE shared_users IS 'A user who publicly has both of two items, given by id, with both values.';
