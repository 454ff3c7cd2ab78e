-- The items that users have dismissed.
-- This table persists across runs. A change here is a new format version, with a migration.

CREATE TABLE IF NOT EXISTS dismissals (
    user_id VARCHAR NOT NULL, item_id VARCHAR NOT NULL, dismissed_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE dismissals IS 'An item that a user does not want. It is left out of their recommendations.';
COMMENT ON COLUMN dismissals.user_id IS 'The user.';
COMMENT ON COLUMN dismissals.item_id IS 'The item.';
COMMENT ON COLUMN dismissals.dismissed_at IS 'When they dismissed it (UTC).';
