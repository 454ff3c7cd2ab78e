-- One row is a user whose fingerprint equals the published one.
-- Input: the Arrow table current_users(user_key, user_id, fingerprint).

SELECT user_key
FROM current_users
SEMI JOIN internal.user_fingerprints USING (user_id, fingerprint);
