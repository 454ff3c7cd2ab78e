-- Creates the temporary table item_descriptions. One row: an item as one partition describes it.

CREATE OR REPLACE TEMP TABLE item_descriptions AS
SELECT partition_key, is_catalogue, item_id, title, url, tags
FROM internal.item_metadata AS metadata
JOIN internal.partitions AS owner ON owner.source = metadata.source AND owner.name = metadata.partition;
