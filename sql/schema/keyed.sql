-- The cleaned and keyed tables, which each run that publishes rebuilds. Keys count from 0 in the order of the ids.
-- Declaring the compression of a large table saves DuckDB from trying every method.

CREATE OR REPLACE TABLE internal.users (
    user_key INTEGER,
    user_id VARCHAR,
    item_count INTEGER,
    rated_count INTEGER,
    norm DOUBLE,
    public_item_count INTEGER,
    public_norm DOUBLE
);
COMMENT ON TABLE internal.users IS 'A user.';
COMMENT ON COLUMN internal.users.user_key IS 'Their key.';
COMMENT ON COLUMN internal.users.user_id IS 'Their id.';
COMMENT ON COLUMN internal.users.item_count IS 'How many items they have, unrated ones included.';
COMMENT ON COLUMN internal.users.rated_count IS 'How many of those have a value.';
COMMENT ON COLUMN internal.users.norm IS 'The Euclidean norm of their transformed values.';
COMMENT ON COLUMN internal.users.public_item_count IS 'rated_count over public rows alone.';
COMMENT ON COLUMN internal.users.public_norm IS 'norm over public rows alone.';

CREATE OR REPLACE TABLE internal.items (
    item_key INTEGER,
    item_id VARCHAR,
    title VARCHAR,
    url VARCHAR,
    tags VARCHAR[],
    tag_times TIMESTAMP[],
    is_private BOOLEAN,
    is_hidden BOOLEAN,
    is_available BOOLEAN,
    total_user_count INTEGER,
    user_count INTEGER,
    like_count INTEGER,
    norm DOUBLE
);
COMMENT ON TABLE internal.items IS 'An item. Unless it is private, only public rows describe it.';
COMMENT ON COLUMN internal.items.item_key IS 'Its key.';
COMMENT ON COLUMN internal.items.item_id IS 'Its id.';
COMMENT ON COLUMN internal.items.title IS 'Its title, or else its id.';
COMMENT ON COLUMN internal.items.url IS 'Its link.';
COMMENT ON COLUMN internal.items.tags IS 'Its tags.';
COMMENT ON COLUMN internal.items.tag_times IS 'When users first gave each of tags (UTC); null where a catalogue gave it.';
COMMENT ON COLUMN internal.items.is_private IS 'Whether only private rows mention it.';
COMMENT ON COLUMN internal.items.is_hidden IS 'Whether hidden_items names it.';
COMMENT ON COLUMN internal.items.is_available IS 'Whether it passes item_filters.';
COMMENT ON COLUMN internal.items.total_user_count IS 'How many users have it, counting private and unrated rows.';
COMMENT ON COLUMN internal.items.user_count IS 'How many public rows give it a value.';
COMMENT ON COLUMN internal.items.like_count IS 'How many of those values are above neutral.';
COMMENT ON COLUMN internal.items.norm IS 'The Euclidean norm of those values, transformed.';

CREATE OR REPLACE TABLE internal.private_labels (
    user_key INTEGER, item_key INTEGER, title VARCHAR, url VARCHAR, tags VARCHAR[]
);
COMMENT ON TABLE internal.private_labels IS 'A user''s own description of a private item, which only that user may see.';
COMMENT ON COLUMN internal.private_labels.user_key IS 'The user.';
COMMENT ON COLUMN internal.private_labels.item_key IS 'The item.';
COMMENT ON COLUMN internal.private_labels.title IS 'Their title, or else the id.';
COMMENT ON COLUMN internal.private_labels.url IS 'The link as they saved it.';
COMMENT ON COLUMN internal.private_labels.tags IS 'Their tags.';

CREATE OR REPLACE TABLE internal.interactions (
    user_key INTEGER USING COMPRESSION rle,
    item_key INTEGER USING COMPRESSION uncompressed,
    value DOUBLE USING COMPRESSION alp,
    occurred_at TIMESTAMP USING COMPRESSION uncompressed,
    partition_key INTEGER USING COMPRESSION rle,
    is_private BOOLEAN USING COMPRESSION rle
);
COMMENT ON TABLE internal.interactions IS 'A user and an item, in the order of their keys.';
COMMENT ON COLUMN internal.interactions.user_key IS 'The user.';
COMMENT ON COLUMN internal.interactions.item_key IS 'The item.';
COMMENT ON COLUMN internal.interactions.value IS 'The latest rating or the summed count; null if seen but unrated.';
COMMENT ON COLUMN internal.interactions.occurred_at IS 'The latest time, if any (UTC).';
COMMENT ON COLUMN internal.interactions.partition_key IS 'The partition that gave exactly this row; negative if merged or derived.';
COMMENT ON COLUMN internal.interactions.is_private IS 'Whether only a private bookmark gave it.';

CREATE OR REPLACE TABLE internal.events (
    position BIGINT, user_key INTEGER, item_key INTEGER, value DOUBLE, occurred_at TIMESTAMP, partition_key INTEGER
);
COMMENT ON TABLE internal.events IS 'An input row of a merged interaction: its pair came more than once, or its count is not positive.';
COMMENT ON COLUMN internal.events.position IS 'The order of the rows of one pair within a partition.';
COMMENT ON COLUMN internal.events.user_key IS 'The user.';
COMMENT ON COLUMN internal.events.item_key IS 'The item.';
COMMENT ON COLUMN internal.events.value IS 'The rating or count; negative for a return, and null if unrated.';
COMMENT ON COLUMN internal.events.occurred_at IS 'The time, if any (UTC).';
COMMENT ON COLUMN internal.events.partition_key IS 'The partition that gave it; -1 if derived, and -2 if derived from a private bookmark.';

CREATE OR REPLACE TABLE internal.scale (kind VARCHAR, neutral DOUBLE, lowest DOUBLE, highest DOUBLE);
COMMENT ON TABLE internal.scale IS 'One row: the meaning of the values.';
COMMENT ON COLUMN internal.scale.kind IS 'ratings or counts.';
COMMENT ON COLUMN internal.scale.neutral IS 'The value that is neither a like nor a dislike.';
COMMENT ON COLUMN internal.scale.lowest IS 'The lowest value in use.';
COMMENT ON COLUMN internal.scale.highest IS 'The top of the rating scale, or the highest count.';

CREATE OR REPLACE TABLE internal.attribute_types (name VARCHAR, type VARCHAR, position INTEGER);
COMMENT ON TABLE internal.attribute_types IS 'An attribute of items.';
COMMENT ON COLUMN internal.attribute_types.name IS 'Its name, unique in any letter case.';
COMMENT ON COLUMN internal.attribute_types.type IS 'number, boolean, timestamp or text.';
COMMENT ON COLUMN internal.attribute_types.position IS 'Its index among the columns of item_attributes.';

CREATE OR REPLACE TABLE internal.attribute_values (item_key INTEGER, name VARCHAR, number DOUBLE, text VARCHAR);
COMMENT ON TABLE internal.attribute_values IS 'The value of an attribute for an item. A missing value has no row.';
COMMENT ON COLUMN internal.attribute_values.item_key IS 'The item.';
COMMENT ON COLUMN internal.attribute_values.name IS 'The attribute.';
COMMENT ON COLUMN internal.attribute_values.number IS 'The number, 0 or 1, or the seconds since 1970; null for text.';
COMMENT ON COLUMN internal.attribute_values.text IS 'The value as text.';
