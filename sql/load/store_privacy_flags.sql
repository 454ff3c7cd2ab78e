-- Stores privacy flags. One that has not changed keeps its time, so that the latest change decides across sources.
-- Inputs: received_flags (source, user_id, item_hash, is_private); complete_accounts (source, user_id), whose flags
-- are all among those, where a null user_id stands for every user; $now.

-- A bookmark that was deleted from an account must not stay public through a copy in another source.
UPDATE internal.privacy_flags AS stored
SET changed_at = CASE WHEN is_private THEN changed_at ELSE $now END, is_private = true, is_listed = false
WHERE EXISTS (
    FROM complete_accounts AS account
    WHERE account.source = stored.source AND coalesce(account.user_id, stored.user_id) = stored.user_id
) AND (source, user_id, item_hash) NOT IN (SELECT (source, user_id, item_hash) FROM received_flags);

CREATE OR REPLACE TEMP TABLE dated_flags AS
SELECT source, user_id, item_hash, is_private, true AS is_listed, coalesce(changed_at, $now) AS changed_at
FROM received_flags
LEFT JOIN internal.privacy_flags USING (source, user_id, item_hash, is_private);

DELETE FROM internal.privacy_flags
WHERE (source, user_id, item_hash) IN (SELECT (source, user_id, item_hash) FROM dated_flags);

INSERT INTO internal.privacy_flags BY NAME FROM dated_flags;
