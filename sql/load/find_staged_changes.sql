-- Collects the staged rows that would change the file in temporary tables. One row: how many there are.
-- Inputs: staged_items, staged_plays, staged_play_totals, staged_track_totals, staged_bookmarks, staged_privacy_flags
-- and staged_replaced_users. Each also has source, batch_index and row_index; a later row replaces an earlier one.

CREATE OR REPLACE TEMP TABLE new_plays AS
SELECT source, user_id, item_id, track, played_at FROM staged_plays
EXCEPT SELECT source, user_id, item_id, track, played_at FROM internal.plays;

CREATE OR REPLACE TEMP TABLE new_play_totals AS
SELECT source, user_id, item_id, arg_max(plays, row_index) AS plays FROM staged_play_totals GROUP BY ALL
EXCEPT SELECT source, user_id, item_id, plays FROM internal.play_totals;

CREATE OR REPLACE TEMP TABLE new_track_totals AS
SELECT source, user_id, item_id, track, arg_max(plays, row_index) AS plays FROM staged_track_totals GROUP BY ALL
EXCEPT SELECT source, user_id, item_id, track, plays FROM internal.track_totals;

-- A user whose account a batch listed in full, which makes their earlier rows obsolete.
CREATE OR REPLACE TEMP TABLE replaced_users AS
SELECT source, user_id, max(batch_index) AS replaced_at_index FROM staged_replaced_users GROUP BY ALL;

CREATE OR REPLACE TEMP TABLE current_bookmarks AS
SELECT source, user_id, item_id, url, title, tags, saved_at, is_private
FROM staged_bookmarks
LEFT JOIN replaced_users USING (source, user_id)
WHERE batch_index >= coalesce(replaced_at_index, 0)
QUALIFY row_number() OVER (PARTITION BY source, user_id, item_id ORDER BY row_index DESC) = 1;

CREATE OR REPLACE TEMP TABLE new_bookmarks AS
FROM current_bookmarks
EXCEPT SELECT source, user_id, item_id, url, title, tags, saved_at, is_private FROM internal.bookmarks;

CREATE OR REPLACE TEMP TABLE deleted_bookmarks AS
SELECT source, user_id, item_id
FROM internal.bookmarks
SEMI JOIN replaced_users USING (source, user_id)
ANTI JOIN current_bookmarks USING (source, user_id, item_id);

CREATE OR REPLACE TEMP TABLE current_flags AS
SELECT source, user_id, item_id AS item_hash, arg_max(is_private, row_index) AS is_private
FROM staged_privacy_flags
LEFT JOIN replaced_users USING (source, user_id)
WHERE batch_index >= coalesce(replaced_at_index, 0)
GROUP BY ALL;

CREATE OR REPLACE TEMP TABLE new_item_metadata AS
WITH latest AS (
    -- arg_max ignores nulls, so each column has the last value that was given.
    SELECT
        source,
        item_id,
        arg_max(title, row_index) AS title,
        arg_max(url, row_index) AS url,
        arg_max(tags, row_index) AS tags
    FROM staged_items
    GROUP BY source, item_id
)
SELECT
    source,
    item_id,
    -- Listeners spell an artist in many ways. Keeping the first spelling stops every run from finding a change.
    coalesce(stored.title, latest.title) AS title,
    coalesce(stored.url, latest.url) AS url,
    coalesce(latest.tags, stored.tags) AS tags
FROM latest
LEFT JOIN internal.item_metadata AS stored USING (source, item_id)
EXCEPT SELECT source, item_id, title, url, tags FROM internal.item_metadata;

SELECT count(*) AS change_count
FROM (
    SELECT source FROM new_plays
    UNION ALL SELECT source FROM new_play_totals
    UNION ALL SELECT source FROM new_track_totals
    UNION ALL SELECT source FROM new_bookmarks
    UNION ALL SELECT source FROM deleted_bookmarks
    UNION ALL SELECT source FROM new_item_metadata
    UNION ALL SELECT source FROM current_flags ANTI JOIN internal.privacy_flags USING (source, user_id, item_hash, is_private)
);
