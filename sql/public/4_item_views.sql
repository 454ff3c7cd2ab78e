-- Reporting views of items. They read internal.visible_items, and have no list columns, which BI tools cannot show.

-- Views call it after their joins, so that a look-up does not join the tags of every item.
CREATE OR REPLACE MACRO internal.join_tags(tag_list) AS coalesce(list_aggr(tag_list, 'string_agg', ', '), '');

CREATE OR REPLACE VIEW popular_items AS
SELECT
    row_number() OVER (ORDER BY like_count DESC, item_key) AS rank,
    item_id, title, url, internal.join_tags(tags) AS tags, user_count, like_count,
    like_count / (SELECT greatest(count(*), 1) FROM internal.users) AS popularity
FROM internal.visible_items;
COMMENT ON VIEW popular_items IS 'An item and its popularity rank.';
COMMENT ON COLUMN popular_items.rank IS 'From 1, by like_count and then by item_id.';
COMMENT ON COLUMN popular_items.item_id IS 'The item.';
COMMENT ON COLUMN popular_items.title IS 'Its title.';
COMMENT ON COLUMN popular_items.url IS 'Its link.';
COMMENT ON COLUMN popular_items.tags IS 'Its tags, joined by commas.';
COMMENT ON COLUMN popular_items.user_count IS 'The number of users who have it publicly, not counting unrated rows.';
COMMENT ON COLUMN popular_items.like_count IS 'The number of those users whose value is above neutral.';
COMMENT ON COLUMN popular_items.popularity IS 'like_count divided by the number of users.';

CREATE OR REPLACE VIEW similar_items AS
SELECT
    own.item_id, own.title, rank,
    other_item_id, other.title AS other_title, other.url AS other_url, internal.join_tags(other.tags) AS other_tags,
    similarity, overlap, score
FROM item_similarities AS pair
JOIN internal.visible_items AS own ON own.item_id = pair.item_id
JOIN internal.visible_items AS other ON other.item_id = pair.other_item_id;
COMMENT ON VIEW similar_items IS 'A row of item_similarities, with titles, link and tags.';
COMMENT ON COLUMN similar_items.item_id IS 'The item.';
COMMENT ON COLUMN similar_items.title IS 'Its title.';
COMMENT ON COLUMN similar_items.rank IS 'From 1, nearest first.';
COMMENT ON COLUMN similar_items.other_item_id IS 'Its neighbour.';
COMMENT ON COLUMN similar_items.other_title IS 'The neighbour''s title.';
COMMENT ON COLUMN similar_items.other_url IS 'The neighbour''s link.';
COMMENT ON COLUMN similar_items.other_tags IS 'The neighbour''s tags, joined by commas.';
COMMENT ON COLUMN similar_items.similarity IS 'The value of the configured similarity measure.';
COMMENT ON COLUMN similar_items.overlap IS 'The number of users who have both items.';
COMMENT ON COLUMN similar_items.score IS 'similarity * overlap / (overlap + shrinkage).';

CREATE OR REPLACE VIEW item_tags AS
SELECT item_id, title, unnest(tags) AS tag, user_count FROM internal.visible_items;
COMMENT ON VIEW item_tags IS 'An item and one of its tags.';
COMMENT ON COLUMN item_tags.item_id IS 'The item.';
COMMENT ON COLUMN item_tags.title IS 'Its title.';
COMMENT ON COLUMN item_tags.tag IS 'The tag or genre.';
COMMENT ON COLUMN item_tags.user_count IS 'The number of users who have the item publicly.';

CREATE OR REPLACE VIEW top_tags AS
WITH totals AS (
    SELECT tag, count(*) AS item_count, sum(user_count)::BIGINT AS interaction_count FROM item_tags GROUP BY tag
)
SELECT row_number() OVER (ORDER BY interaction_count DESC, tag) AS rank, tag, item_count, interaction_count
FROM totals;
COMMENT ON VIEW top_tags IS 'A tag and the totals of its items.';
COMMENT ON COLUMN top_tags.rank IS 'From 1, by interaction_count and then by tag.';
COMMENT ON COLUMN top_tags.tag IS 'The tag or genre.';
COMMENT ON COLUMN top_tags.item_count IS 'The number of items with the tag.';
COMMENT ON COLUMN top_tags.interaction_count IS 'The sum of their user_count.';
