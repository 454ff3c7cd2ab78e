-- The computed tables, which each publish rebuilds, sorted so that a look-up by id is fast.
-- Naming a large table's compression saves DuckDB trying them all.

CREATE OR REPLACE TABLE item_similarities (
    item_id VARCHAR USING COMPRESSION dictionary,
    rank INTEGER USING COMPRESSION bitpacking,
    other_item_id VARCHAR USING COMPRESSION dictionary,
    similarity DOUBLE USING COMPRESSION uncompressed,
    overlap INTEGER USING COMPRESSION bitpacking,
    score DOUBLE USING COMPRESSION uncompressed
);
COMMENT ON TABLE item_similarities IS 'One of an item''s nearest available items, by the configured measure.';
COMMENT ON COLUMN item_similarities.item_id IS 'The item.';
COMMENT ON COLUMN item_similarities.rank IS 'From 1, by score, then by similarity of content, popularity and id.';
COMMENT ON COLUMN item_similarities.other_item_id IS 'Its neighbour.';
COMMENT ON COLUMN item_similarities.similarity IS 'The measure, to 12 decimals.';
COMMENT ON COLUMN item_similarities.overlap IS 'How many users have both publicly.';
COMMENT ON COLUMN item_similarities.score IS 'similarity * overlap / (overlap + shrinkage).';

CREATE OR REPLACE TABLE user_similarities (
    user_id VARCHAR USING COMPRESSION dictionary,
    rank INTEGER USING COMPRESSION bitpacking,
    other_user_id VARCHAR USING COMPRESSION dictionary,
    similarity DOUBLE USING COMPRESSION uncompressed,
    overlap INTEGER USING COMPRESSION bitpacking,
    score DOUBLE USING COMPRESSION uncompressed
);
COMMENT ON TABLE user_similarities IS 'One of a user''s nearest users, by the configured measure.';
COMMENT ON COLUMN user_similarities.user_id IS 'The user.';
COMMENT ON COLUMN user_similarities.rank IS 'From 1, by score, then by the neighbour''s number of items and id.';
COMMENT ON COLUMN user_similarities.other_user_id IS 'Their neighbour.';
COMMENT ON COLUMN user_similarities.similarity IS 'The measure, to 12 decimals.';
COMMENT ON COLUMN user_similarities.overlap IS 'How many of the user''s items the neighbour has publicly.';
COMMENT ON COLUMN user_similarities.score IS 'similarity * overlap / (overlap + shrinkage).';

CREATE OR REPLACE TABLE recommendations (
    user_id VARCHAR USING COMPRESSION dictionary,
    rank INTEGER USING COMPRESSION bitpacking,
    item_id VARCHAR USING COMPRESSION dictionary,
    title VARCHAR USING COMPRESSION dictionary,
    score DOUBLE USING COMPRESSION uncompressed,
    model VARCHAR USING COMPRESSION dictionary,
    because VARCHAR USING COMPRESSION dictionary,
    predicted_rating DOUBLE USING COMPRESSION uncompressed
);
COMMENT ON TABLE recommendations IS 'An item that the user may like, and does not have unless repeats is set.';
COMMENT ON COLUMN recommendations.user_id IS 'The user.';
COMMENT ON COLUMN recommendations.rank IS 'From 1, by score and then by popularity, except for rows that max_per_reason demotes or that fill a short list.';
COMMENT ON COLUMN recommendations.item_id IS 'The item.';
COMMENT ON COLUMN recommendations.title IS 'Its title.';
COMMENT ON COLUMN recommendations.score IS 'The model''s score; where the row fills a short list, the share of users who like the item (decayed, for trending).';
COMMENT ON COLUMN recommendations.model IS 'The model that chose it; trending where trends give at least half of the score; popular or trending where it fills a short list.';
COMMENT ON COLUMN recommendations.because IS 'The title of the user''s item that added most; for user_knn, the neighbour.';
COMMENT ON COLUMN recommendations.predicted_rating IS 'The rating that they would probably give; null for counts.';
