-- Adds a row to item_descriptions for each track and each description of its artist, whose URL and tags it takes.
-- Inputs: play_counts, item_descriptions.

INSERT INTO item_descriptions BY NAME
WITH tracks AS (
    SELECT item_id AS track_id, min(artist_id) AS artist_id, arg_min(trim(track), (length(track), track)) AS track
    FROM play_counts
    WHERE item_id IS NOT NULL
    GROUP BY item_id
)
SELECT partition_key, false AS is_catalogue, track_id AS item_id, title || ' - ' || track AS title, url, tags
FROM tracks
JOIN item_descriptions ON item_id = artist_id;
