-- One row is an item that a film of a personal export can match. The first source to give a value wins.
-- Inputs: none.

WITH described_items AS (
    SELECT
        item_id,
        arg_min(title, (position, partition)) AS title,
        arg_min(url, (position, partition)) AS url
    FROM internal.item_metadata
    JOIN internal.sources ON sources.name = item_metadata.source
    GROUP BY item_id
),
years AS (
    SELECT item_id, arg_min(try_cast(number AS INTEGER), (sources.position, partition)) AS year
    FROM internal.source_attributes
    JOIN internal.sources ON sources.name = source_attributes.source
    WHERE lower(source_attributes.name) = 'year'
    GROUP BY item_id
)
SELECT
    item_id,
    try_cast(regexp_extract(concat_ws(' ', item_id, url), '(?:^|/title/)tt(\d+)', 1) AS BIGINT) AS imdb_id,
    coalesce(title, item_id) AS title,
    year
FROM described_items
LEFT JOIN years USING (item_id);
