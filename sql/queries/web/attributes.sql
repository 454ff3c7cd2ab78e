-- One row per attribute of the visible items, with a valid filter on it as an example. Numbers come first.

SELECT
    name,
    name || CASE type
        WHEN 'number' THEN '>=' || printf('%.12g', quantile_disc(number, 0.5))
        WHEN 'timestamp' THEN '>=' || make_timestamp((quantile_disc(number, 0.5) * 1e6)::BIGINT)::DATE
        WHEN 'boolean' THEN '=true'
        ELSE '=' || min(text)
    END AS example
FROM internal.attribute_values
JOIN internal.attribute_types USING (name)
SEMI JOIN internal.visible_items USING (item_key)
GROUP BY name, type
ORDER BY type <> 'number', name;
