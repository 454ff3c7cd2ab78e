-- Rows as the sources gave them. Interactions are stored keyed instead: see keyed.sql.
-- These tables persist across runs. A change here is a new format version, with a migration.

CREATE TABLE IF NOT EXISTS internal.item_metadata (
    source VARCHAR, partition VARCHAR, item_id VARCHAR, title VARCHAR, url VARCHAR, tags VARCHAR[]
);
COMMENT ON TABLE internal.item_metadata IS 'The description of an item by one source.';
COMMENT ON COLUMN internal.item_metadata.source IS 'The name of the source.';
COMMENT ON COLUMN internal.item_metadata.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.item_metadata.item_id IS 'The item.';
COMMENT ON COLUMN internal.item_metadata.title IS 'Its title, if given.';
COMMENT ON COLUMN internal.item_metadata.url IS 'Its link, if given.';
COMMENT ON COLUMN internal.item_metadata.tags IS 'Its tags, if given.';

CREATE TABLE IF NOT EXISTS internal.tag_times (
    source VARCHAR, partition VARCHAR, item_id VARCHAR, tag VARCHAR, first_used_at TIMESTAMP
);
COMMENT ON TABLE internal.tag_times IS 'A tag that users gave an item.';
COMMENT ON COLUMN internal.tag_times.source IS 'The name of the source.';
COMMENT ON COLUMN internal.tag_times.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.tag_times.item_id IS 'The item.';
COMMENT ON COLUMN internal.tag_times.tag IS 'The tag.';
COMMENT ON COLUMN internal.tag_times.first_used_at IS 'When it was first given (UTC).';

CREATE TABLE IF NOT EXISTS internal.source_attributes (
    source VARCHAR,
    partition VARCHAR,
    item_id VARCHAR,
    name VARCHAR,
    position INTEGER,
    type VARCHAR,
    number DOUBLE,
    text VARCHAR
);
COMMENT ON TABLE internal.source_attributes IS 'The value of an attribute for an item, from one source.';
COMMENT ON COLUMN internal.source_attributes.source IS 'The name of the source.';
COMMENT ON COLUMN internal.source_attributes.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.source_attributes.item_id IS 'The item.';
COMMENT ON COLUMN internal.source_attributes.name IS 'The attribute.';
COMMENT ON COLUMN internal.source_attributes.position IS 'The index of its column in the source.';
COMMENT ON COLUMN internal.source_attributes.type IS 'number, boolean, timestamp or text.';
COMMENT ON COLUMN internal.source_attributes.number IS 'The number, 0 or 1, or the seconds since 1970; null for text.';
COMMENT ON COLUMN internal.source_attributes.text IS 'The value as text.';

CREATE TABLE IF NOT EXISTS internal.baskets (
    source VARCHAR, partition VARCHAR, user_id VARCHAR, basket_id VARCHAR, item_id VARCHAR
);
COMMENT ON TABLE internal.baskets IS 'An item in a basket.';
COMMENT ON COLUMN internal.baskets.source IS 'The name of the source.';
COMMENT ON COLUMN internal.baskets.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.baskets.user_id IS 'The customer; null for a guest.';
COMMENT ON COLUMN internal.baskets.basket_id IS 'The basket, unique within its source.';
COMMENT ON COLUMN internal.baskets.item_id IS 'The item.';

CREATE TABLE IF NOT EXISTS internal.film_ratings (
    source VARCHAR,
    partition VARCHAR,
    user_id VARCHAR,
    imdb_id VARCHAR,
    title VARCHAR,
    original_title VARCHAR,
    year INTEGER,
    is_film BOOLEAN,
    value DOUBLE,
    occurred_at TIMESTAMP
);
COMMENT ON TABLE internal.film_ratings IS 'A row of a personal film export, which each load matches to an item.';
COMMENT ON COLUMN internal.film_ratings.source IS 'The name of the source.';
COMMENT ON COLUMN internal.film_ratings.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.film_ratings.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.film_ratings.imdb_id IS 'The film''s IMDb id, if given.';
COMMENT ON COLUMN internal.film_ratings.title IS 'Its title.';
COMMENT ON COLUMN internal.film_ratings.original_title IS 'Its original title, if given.';
COMMENT ON COLUMN internal.film_ratings.year IS 'Its year, if given.';
COMMENT ON COLUMN internal.film_ratings.is_film IS 'False for an episode, a series or a game.';
COMMENT ON COLUMN internal.film_ratings.value IS 'The rating, on the scale of the source; null if watched but unrated.';
COMMENT ON COLUMN internal.film_ratings.occurred_at IS 'When it was rated or watched (UTC).';

CREATE TABLE IF NOT EXISTS internal.plays (
    source VARCHAR, partition VARCHAR, user_id VARCHAR, item_id VARCHAR, track VARCHAR, played_at TIMESTAMP
);
COMMENT ON TABLE internal.plays IS 'A play, from one source.';
COMMENT ON COLUMN internal.plays.source IS 'The name of the source.';
COMMENT ON COLUMN internal.plays.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.plays.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.plays.item_id IS 'The artist.';
COMMENT ON COLUMN internal.plays.track IS 'The track, if given.';
COMMENT ON COLUMN internal.plays.played_at IS 'The time as given (UTC).';

CREATE TABLE IF NOT EXISTS internal.play_totals (
    source VARCHAR, partition VARCHAR, user_id VARCHAR, item_id VARCHAR, plays BIGINT
);
COMMENT ON TABLE internal.play_totals IS 'A source''s own count of a listener''s plays of an artist.';
COMMENT ON COLUMN internal.play_totals.source IS 'The name of the source.';
COMMENT ON COLUMN internal.play_totals.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.play_totals.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.play_totals.item_id IS 'The artist.';
COMMENT ON COLUMN internal.play_totals.plays IS 'The latest count.';

CREATE TABLE IF NOT EXISTS internal.track_totals (
    source VARCHAR, partition VARCHAR, user_id VARCHAR, item_id VARCHAR, track VARCHAR, plays BIGINT
);
COMMENT ON TABLE internal.track_totals IS 'A source''s own count of a listener''s plays of a track.';
COMMENT ON COLUMN internal.track_totals.source IS 'The name of the source.';
COMMENT ON COLUMN internal.track_totals.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.track_totals.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.track_totals.item_id IS 'The artist.';
COMMENT ON COLUMN internal.track_totals.track IS 'The track.';
COMMENT ON COLUMN internal.track_totals.plays IS 'The latest count.';

CREATE TABLE IF NOT EXISTS internal.bookmarks (
    source VARCHAR,
    partition VARCHAR,
    user_id VARCHAR,
    item_id VARCHAR,
    url VARCHAR,
    title VARCHAR,
    tags VARCHAR[],
    saved_at TIMESTAMP,
    is_private BOOLEAN
);
COMMENT ON TABLE internal.bookmarks IS 'A bookmark, from one source.';
COMMENT ON COLUMN internal.bookmarks.source IS 'The name of the source.';
COMMENT ON COLUMN internal.bookmarks.partition IS 'The partition of the source; empty for a crawl.';
COMMENT ON COLUMN internal.bookmarks.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.bookmarks.item_id IS 'The normalised URL.';
COMMENT ON COLUMN internal.bookmarks.url IS 'The link as saved, less any credentials.';
COMMENT ON COLUMN internal.bookmarks.title IS 'The title that the user gave it.';
COMMENT ON COLUMN internal.bookmarks.tags IS 'The tags that the user gave it.';
COMMENT ON COLUMN internal.bookmarks.saved_at IS 'When, if known (UTC).';
COMMENT ON COLUMN internal.bookmarks.is_private IS 'Whether it is private in this source.';

CREATE TABLE IF NOT EXISTS internal.privacy_flags (
    source VARCHAR, user_id VARCHAR, item_hash VARCHAR, is_private BOOLEAN, is_listed BOOLEAN, changed_at TIMESTAMP
);
COMMENT ON TABLE internal.privacy_flags IS 'What one source states about the privacy of a bookmark.';
COMMENT ON COLUMN internal.privacy_flags.source IS 'The name of the source.';
COMMENT ON COLUMN internal.privacy_flags.user_id IS 'The user, as the source spells them.';
COMMENT ON COLUMN internal.privacy_flags.item_hash IS 'The SHA-256 of the normalised URL.';
COMMENT ON COLUMN internal.privacy_flags.is_private IS 'Whether it is marked private, or was deleted from the account.';
COMMENT ON COLUMN internal.privacy_flags.is_listed IS 'Whether the source still lists it.';
COMMENT ON COLUMN internal.privacy_flags.changed_at IS 'When the first run saw this value of is_private (UTC).';
