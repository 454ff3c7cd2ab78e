-- One row per item in $item_ids and attribute that $filters name, with its value as text. Times are UTC.

SELECT
    item_id,
    name || ' ' || CASE type
        WHEN 'number' THEN printf('%.12g', number)
        WHEN 'boolean' THEN (number = 1)::VARCHAR
        WHEN 'timestamp' THEN strftime(make_timestamp((number * 1e6)::BIGINT), '%Y-%m-%d %H:%M UTC')
        ELSE text
    END AS label
FROM internal.attribute_values
JOIN (SELECT DISTINCT name, type FROM internal.parse_filters($filters)) USING (name)
JOIN internal.visible_items USING (item_key)
WHERE item_id IN (SELECT unnest($item_ids::VARCHAR[]))
ORDER BY name;
