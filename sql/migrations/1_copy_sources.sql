-- Moves what the sources gave from the format 1 tables into the current ones. Each source becomes one partition.
-- It has no hashes, so the next run parses every file again.

INSERT INTO internal.sources BY NAME
SELECT
    name, source_key AS position, is_crawl, source.kind,
    CASE source.kind WHEN 'ratings' THEN [least(lowest, 0), highest, neutral] END AS scale
FROM internal.format_1_sources AS source
LEFT JOIN internal.format_1_scale ON true;

INSERT INTO internal.partitions BY NAME
WITH catalogues AS (
    SELECT source FROM internal.item_facts JOIN internal.format_1_items USING (item_id) WHERE user_count = 0
)
SELECT
    source_key AS partition_key, stored.name AS source, '' AS name, '{}' AS state,
    NOT is_crawl AND stored.name IN (FROM catalogues) AS is_catalogue
FROM internal.format_1_sources AS stored;

INSERT INTO internal.cursors BY NAME SELECT source, topic AS entity_type, name, value FROM internal.format_1_cursors;
INSERT INTO internal.tombstones BY NAME FROM internal.forgotten;

-- last.fm needs the plus sign in an artist's link encoded twice.
INSERT INTO internal.item_metadata BY NAME
SELECT * REPLACE (CASE source WHEN 'lastfm' THEN replace(url, '%2B', '%252B') ELSE url END AS url), '' AS partition
FROM internal.item_facts;

INSERT INTO internal.plays BY NAME
SELECT * REPLACE (nfc_normalize(user_id) AS user_id), '' AS partition FROM internal.format_1_plays;

INSERT INTO internal.play_totals BY NAME
SELECT * REPLACE (nfc_normalize(user_id) AS user_id), '' AS partition FROM internal.format_1_play_totals;

INSERT INTO internal.bookmarks BY NAME
SELECT * REPLACE (nfc_normalize(user_id) AS user_id), '' AS partition FROM internal.format_1_bookmarks;

INSERT INTO internal.publication BY NAME SELECT settings FROM internal.format_1_model;
