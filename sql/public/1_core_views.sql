-- The keyed tables with the sources' own ids. These views are complete: they include private rows.

CREATE OR REPLACE VIEW users AS
SELECT user_id, item_count FROM internal.users;
COMMENT ON VIEW users IS 'A user.';
COMMENT ON COLUMN users.user_id IS 'The id, as the source gave it.';
COMMENT ON COLUMN users.item_count IS 'The number of their rows in interactions.';

CREATE OR REPLACE VIEW items AS
SELECT item_id, title, url, tags, total_user_count AS user_count FROM internal.items;
COMMENT ON VIEW items IS 'An item, including private and hidden ones.';
COMMENT ON COLUMN items.item_id IS 'The source''s id, or the normalized artist name or URL.';
COMMENT ON COLUMN items.title IS 'Its title, or else its id.';
COMMENT ON COLUMN items.url IS 'Its link, if it has one.';
COMMENT ON COLUMN items.tags IS 'Its genres and tags.';
COMMENT ON COLUMN items.user_count IS 'The number of its rows in interactions.';

CREATE OR REPLACE VIEW interactions AS
SELECT user_id, item_id, value, occurred_at
FROM internal.interactions
JOIN internal.users USING (user_key)
JOIN internal.items USING (item_key);
COMMENT ON VIEW interactions IS 'A user and an item that they rated, played, saved or bought, including private rows.';
COMMENT ON COLUMN interactions.user_id IS 'The user.';
COMMENT ON COLUMN interactions.item_id IS 'The item.';
COMMENT ON COLUMN interactions.value IS 'The latest rating, or the summed count; null if seen but unrated.';
COMMENT ON COLUMN interactions.occurred_at IS 'The latest time, if the source gave one (UTC).';

CREATE OR REPLACE VIEW plays AS
SELECT user_id, played.item_id, coalesce(item.title, played.artist) AS artist, track, played_at, track_id
FROM internal.distinct_plays AS played
LEFT JOIN internal.items AS item USING (item_id);
COMMENT ON VIEW plays IS 'A play, counted once even if several sources report it.';
COMMENT ON COLUMN plays.user_id IS 'The listener.';
COMMENT ON COLUMN plays.item_id IS 'The artist''s id.';
COMMENT ON COLUMN plays.artist IS 'The artist''s name.';
COMMENT ON COLUMN plays.track IS 'The track, if the source gave it.';
COMMENT ON COLUMN plays.played_at IS 'When (UTC); null if unknown.';
COMMENT ON COLUMN plays.track_id IS 'The track''s id, which is the item id if level = "track".';

CREATE OR REPLACE VIEW bookmarks AS
SELECT user_id, item_id, url, title, tags, saved_at, is_private FROM internal.distinct_bookmarks;
COMMENT ON VIEW bookmarks IS 'A user''s bookmark with their own title and tags, including private ones.';
COMMENT ON COLUMN bookmarks.user_id IS 'Who saved it.';
COMMENT ON COLUMN bookmarks.item_id IS 'The normalised URL.';
COMMENT ON COLUMN bookmarks.url IS 'The link as saved, without credentials.';
COMMENT ON COLUMN bookmarks.title IS 'The title that they gave it.';
COMMENT ON COLUMN bookmarks.tags IS 'The tags that they gave it.';
COMMENT ON COLUMN bookmarks.saved_at IS 'When, if known (UTC).';
COMMENT ON COLUMN bookmarks.is_private IS 'Whether it is marked private, or comes from an unmarked export or a private feed.';

CREATE OR REPLACE VIEW internal.public_interactions AS
SELECT user_key, item_key, value, occurred_at FROM internal.interactions WHERE NOT is_private;
COMMENT ON VIEW internal.public_interactions IS 'An interaction that any user may be shown.';
COMMENT ON COLUMN internal.public_interactions.user_key IS 'The user.';
COMMENT ON COLUMN internal.public_interactions.item_key IS 'The item.';
COMMENT ON COLUMN internal.public_interactions.value IS 'The latest rating, or the summed count; null if unrated.';
COMMENT ON COLUMN internal.public_interactions.occurred_at IS 'The latest time, if known (UTC).';
