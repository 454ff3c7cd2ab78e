-- Each bookmark once, however many sources gave it.

CREATE OR REPLACE VIEW internal.distinct_bookmarks AS
WITH private_pairs AS (
    -- Services ignore the case of names. Of two flags that changed in one run, the private one wins.
    SELECT lower(user_id) AS folded_user_id, item_hash
    FROM internal.privacy_flags
    GROUP BY folded_user_id, item_hash
    HAVING arg_max(is_private, (changed_at, is_private))
),
-- A service's spelling of a name has precedence, and then that of the first source in the config.
spellings AS (
    SELECT lower(user_id) AS folded_user_id, arg_min(user_id, (NOT is_crawl, position, user_id)) AS spelling
    FROM (SELECT DISTINCT source, user_id FROM internal.bookmarks)
    LEFT JOIN internal.sources ON name = source
    GROUP BY folded_user_id
),
-- A flag with an empty user covers its whole source: a feed that is gone.
private_sources AS (
    SELECT source FROM internal.privacy_flags WHERE user_id = '' AND is_private
),
flagged_bookmarks AS (
    SELECT
        spelling AS user_id, item_id, url, title, tags, saved_at,
        is_private OR item_hash IS NOT NULL OR source IN (FROM private_sources) AS is_private
    FROM internal.bookmarks
    JOIN spellings ON spellings.folded_user_id = lower(bookmarks.user_id)
    LEFT JOIN private_pairs ON private_pairs.folded_user_id = spellings.folded_user_id AND item_hash = sha256(item_id)
)
SELECT user_id, item_id, url, title, tags, saved_at, is_private
FROM flagged_bookmarks
QUALIFY row_number() OVER (PARTITION BY user_id, item_id ORDER BY is_private, saved_at DESC, url, title, tags) = 1;
COMMENT ON VIEW internal.distinct_bookmarks IS 'A user''s bookmark of a page: the public one if any, then the latest.';
COMMENT ON COLUMN internal.distinct_bookmarks.user_id IS 'Who saved it.';
COMMENT ON COLUMN internal.distinct_bookmarks.item_id IS 'The normalised URL.';
COMMENT ON COLUMN internal.distinct_bookmarks.url IS 'The link as saved.';
COMMENT ON COLUMN internal.distinct_bookmarks.title IS 'The title that they gave it.';
COMMENT ON COLUMN internal.distinct_bookmarks.tags IS 'The tags that they gave it.';
COMMENT ON COLUMN internal.distinct_bookmarks.saved_at IS 'When, if known (UTC).';
COMMENT ON COLUMN internal.distinct_bookmarks.is_private IS 'Whether they hold it only privately.';
