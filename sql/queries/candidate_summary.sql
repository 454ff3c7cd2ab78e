-- One row: how many items can be recommended at all, and which of the list $tags no visible item has.

SELECT
    (SELECT count(*) FROM internal.visible_items) AS visible_count,
    (SELECT count(*) FROM internal.items SEMI JOIN internal.visible_items USING (item_key) WHERE is_available)
        AS available_count,
    (SELECT count(*) FROM internal.items) AS item_count,
    (
        SELECT coalesce(list(requested_tag ORDER BY requested_tag), [])
        FROM (SELECT unnest($tags::VARCHAR[]) AS requested_tag)
        ANTI JOIN item_tags ON lower(tag) = lower(requested_tag)
    ) AS unknown_tags;
