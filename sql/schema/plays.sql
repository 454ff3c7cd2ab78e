-- Each play once, however many sources gave it, and the spellings that join the sources.

-- Some exporters strip commas and quotes, and MusicBrainz writes typographic apostrophes and hyphens.
CREATE OR REPLACE MACRO internal.fold_music_punctuation(name) AS
trim(regexp_replace(translate(name, '‐,"''’“”', '-'), '\s+', ' ', 'g'));

-- Spotify appends a remaster or a guest to a track's name, where other services do not.
CREATE OR REPLACE MACRO internal.normalize_track(track) AS
nullif(
    internal.fold_music_punctuation(
        regexp_replace(
            lower(nfc_normalize(track)),
            ' (- |[(\[])(\d{4} )?(digital )?remaster(ed)?( \d{4})?( version)?[)\]]?$| [(\[]feat\. [^)\]]*[)\]]',
            '',
            'g'
        )
    ),
    ''
);

CREATE OR REPLACE VIEW internal.listener_spellings AS
SELECT lower(user_id) AS folded_user_id, min(user_id) AS spelling
FROM (
    SELECT user_id FROM internal.plays WHERE source IN (SELECT name FROM internal.sources WHERE is_crawl)
    UNION SELECT user_id FROM internal.play_totals
    UNION SELECT user_id FROM internal.track_totals
)
GROUP BY folded_user_id;
COMMENT ON VIEW internal.listener_spellings IS 'A listener''s name at a service, which ignores case.';
COMMENT ON COLUMN internal.listener_spellings.folded_user_id IS 'The name in lower case.';
COMMENT ON COLUMN internal.listener_spellings.spelling IS 'The service''s spelling, which replaces an export''s.';

CREATE OR REPLACE VIEW internal.artist_spellings AS
WITH artists AS (
    SELECT item_id, sum(total_count) AS total_count, bool_or(is_in_table) AS is_in_table, min(title) AS title
    FROM (
        -- The condition spares a dataset with no plays the work.
        SELECT item_id, 0 AS total_count, source NOT IN (SELECT source FROM internal.plays) AS is_in_table, title
        FROM internal.item_metadata
        WHERE EXISTS (FROM internal.plays)
        UNION ALL SELECT item_id, 1, false, NULL FROM internal.play_totals
        UNION ALL SELECT item_id, 1, false, NULL FROM internal.track_totals
        UNION ALL SELECT DISTINCT item_id, 0, false, NULL FROM internal.plays
    )
    GROUP BY item_id
)
SELECT
    item_id,
    -- A table's counts are not respelled, so a play keeps a spelling that a table has.
    CASE
        WHEN is_in_table AND first(total_count) OVER variants = 0 THEN item_id ELSE first(item_id) OVER variants
    END AS usual_item_id,
    coalesce(title, item_id) AS title,
    total_count > 0 AS has_totals
FROM artists
WINDOW variants AS (
    PARTITION BY internal.fold_music_punctuation(item_id)
    ORDER BY total_count DESC, is_in_table DESC, length(item_id) DESC, item_id
);
COMMENT ON VIEW internal.artist_spellings IS 'One spelling of an artist''s name.';
COMMENT ON COLUMN internal.artist_spellings.item_id IS 'The id that this spelling gives.';
COMMENT ON COLUMN internal.artist_spellings.usual_item_id IS
    'Of the ids that differ only in punctuation, the most common in totals, else a table''s, else the longest.';
COMMENT ON COLUMN internal.artist_spellings.title IS 'The name.';
COMMENT ON COLUMN internal.artist_spellings.has_totals IS 'Whether a service uses this id in its own totals.';

CREATE OR REPLACE VIEW internal.distinct_plays AS
WITH track_keys AS (
    SELECT track, internal.normalize_track(track) AS track_key FROM (SELECT DISTINCT track FROM internal.plays)
),
-- A route is one way by which plays arrive: a crawl, or one partition of a snapshot. The lowest has precedence.
routes AS (
    SELECT
        source, partition, is_crawl,
        source LIKE 'spotify%' AS is_dated_by_end,
        row_number() OVER (ORDER BY is_crawl DESC, source, partition) AS route
    FROM (SELECT DISTINCT source, partition FROM internal.plays)
    LEFT JOIN internal.sources ON name = source
),
respelled AS MATERIALIZED (
    SELECT
        route,
        is_dated_by_end,
        coalesce(spelling, user_id) AS user_id,
        CASE WHEN is_crawl AND has_totals THEN item_id ELSE usual_item_id END AS item_id,
        track,
        track_key,
        -- Scrobbling began in 2002, so an earlier time is a placeholder for an unknown one.
        CASE WHEN played_at >= TIMESTAMP '2002-01-01' THEN played_at END AS played_at
    FROM internal.plays
    JOIN routes USING (source, partition)
    JOIN internal.artist_spellings USING (item_id)
    LEFT JOIN track_keys USING (track)
    LEFT JOIN internal.listener_spellings ON folded_user_id = lower(user_id)
),
multi_route_users AS (
    SELECT user_id FROM respelled GROUP BY user_id HAVING min(route) < max(route)
),
-- One route dates a play by its start and another by its end, and one may credit the guests of the main artist.
-- Either way, a play lasts at most 20 minutes and lies between its neighbours in the route.
bounded AS (
    SELECT
        *,
        (played_at IS NULL, regexp_replace(item_id, '(,| &| feat\.) .*', ''), track_key) AS recording,
        -- The order of plays with equal times is unknown, so they do not bound each other.
        nullif(lag(played_at) OVER history, played_at) AS previous_at,
        nullif(lead(played_at) OVER history, played_at) AS next_at,
        -- The 2 minutes allow for rounded times, and for clocks that differ.
        greatest(played_at - INTERVAL 20 MINUTE, previous_at - INTERVAL 2 MINUTE) AS earliest_at,
        least(
            played_at + INTERVAL 20 MINUTE,
            CASE WHEN is_dated_by_end THEN played_at ELSE next_at END + INTERVAL 2 MINUTE
        ) AS latest_at
    FROM respelled
    WHERE user_id IN (FROM multi_route_users)
    WINDOW history AS (PARTITION BY user_id, route ORDER BY played_at, item_id, track)
),
-- The plays of a track are grouped into sessions. One starts wherever no play before can be a play after.
session_starts AS (
    SELECT
        *,
        max(latest_at) OVER (repeats ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) < played_at
            OR min(earliest_at) OVER (repeats ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
                > lag(played_at) OVER repeats AS is_start
    FROM bounded
    WINDOW repeats AS (PARTITION BY user_id, recording ORDER BY played_at, route, earliest_at)
),
sessions AS (
    SELECT *, count(*) FILTER (is_start) OVER (PARTITION BY user_id, recording ORDER BY played_at) AS session
    FROM session_starts
),
counted_sessions AS (
    SELECT *, count(*) OVER (PARTITION BY user_id, recording, session, route) AS route_play_count FROM sessions
),
-- Of each session, the route with the most plays is kept.
matched_by_track AS (
    SELECT *, count(*) OVER whole_session > route_play_count AS is_matched
    FROM counted_sessions
    WINDOW whole_session AS (PARTITION BY user_id, recording, session)
    QUALIFY track_key IS NULL OR route = arg_max(route, (route_play_count, -route)) OVER whole_session
),
-- Where a route lacks tracks or names them differently, plays are matched on an artist's nth play in a minute.
numbered AS (
    SELECT
        *,
        date_trunc('minute', played_at) AS minute,
        row_number() OVER (PARTITION BY route, user_id, item_id, minute ORDER BY played_at, track) AS nth
    FROM matched_by_track
),
kept AS (
    SELECT user_id, item_id, track, track_key, played_at
    FROM numbered
    WINDOW same_play AS (PARTITION BY user_id, item_id, minute, nth)
    QUALIFY row_number() OVER (same_play ORDER BY track_key IS NULL, route) = 1
        OR (track_key IS NOT NULL AND bool_or(is_matched) OVER same_play)
    UNION ALL
    SELECT user_id, item_id, track, track_key, played_at FROM respelled WHERE user_id NOT IN (FROM multi_route_users)
)
SELECT user_id, item_id, title AS artist, track, item_id || ' - ' || track_key AS track_id, played_at
FROM kept
JOIN internal.artist_spellings USING (item_id);
COMMENT ON VIEW internal.distinct_plays IS 'A play.';
COMMENT ON COLUMN internal.distinct_plays.user_id IS 'The listener.';
COMMENT ON COLUMN internal.distinct_plays.item_id IS 'The artist''s id.';
COMMENT ON COLUMN internal.distinct_plays.artist IS 'The artist''s name.';
COMMENT ON COLUMN internal.distinct_plays.track IS 'The track''s name, if given.';
COMMENT ON COLUMN internal.distinct_plays.track_id IS 'The track''s id, which is the item in a dataset of tracks.';
COMMENT ON COLUMN internal.distinct_plays.played_at IS 'When, if known (UTC).';
