-- A bookmark of one of $users that the source $source lists, whether it was stored or skipped as private.

SELECT user_id, sha256(item_id) AS item_hash
FROM internal.bookmarks
WHERE source = $source AND user_id IN (SELECT unnest($users))
UNION
SELECT user_id, item_hash
FROM internal.privacy_flags
WHERE source = $source AND user_id IN (SELECT unnest($users)) AND is_listed;
