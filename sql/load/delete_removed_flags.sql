-- Deletes the privacy flags of the sources that are no longer in internal.sources.

-- A crawled bookmark that such a source made private stays private, until the service is seen to list it again.
UPDATE internal.bookmarks
SET is_private = true
WHERE source IN (SELECT name FROM internal.sources WHERE is_crawl)
    AND (lower(user_id), sha256(item_id)) IN (
        SELECT (lower(user_id), item_hash)
        FROM internal.privacy_flags
        GROUP BY lower(user_id), item_hash
        HAVING arg_max(is_private, (changed_at, is_private))
            AND bool_or(is_private AND source NOT IN (SELECT name FROM internal.sources))
    );

DELETE FROM internal.privacy_flags WHERE source NOT IN (SELECT name FROM internal.sources);
