-- Stores one type for each attribute and one value for each item. The first partition that gives a value wins.

CREATE OR REPLACE TEMP TABLE given_attributes AS
SELECT partition_key, item_id, given.name, position, type, number, text
FROM internal.source_attributes AS given
JOIN internal.partitions AS owner ON owner.source = given.source AND owner.name = given.partition;

INSERT INTO internal.attribute_types BY NAME
SELECT
    arg_min(name, (partition_key, position)) AS name,
    -- Every value has a text form, so that is the type on which sources that disagree can agree.
    CASE
        WHEN count(DISTINCT type) FILTER (text IS NOT NULL) > 1 THEN 'text'
        ELSE arg_min(type, (text IS NULL, partition_key))
    END AS type,
    row_number() OVER (ORDER BY min((partition_key, position))) - 1 AS position
FROM given_attributes
GROUP BY lower(name);

INSERT INTO internal.attribute_values BY NAME
SELECT item_key, attribute.name, CASE WHEN attribute.type != 'text' THEN number END AS number, text
FROM given_attributes AS given
JOIN internal.attribute_types AS attribute ON lower(attribute.name) = lower(given.name)
JOIN internal.items USING (item_id)
WHERE text IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY item_key, attribute.name ORDER BY partition_key, text) = 1
ORDER BY attribute.name, item_key;
