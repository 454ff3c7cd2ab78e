-- The one definition of the items that other users may see, and the form in which values are compared.

-- `tags` is qualified because DuckDB would confuse it with the parameter of a macro that reads this view.
CREATE OR REPLACE VIEW internal.visible_items AS
SELECT item_key, item_id, title, url, items.tags, user_count, like_count, is_available
FROM internal.items
WHERE NOT is_private AND NOT is_hidden;
COMMENT ON VIEW internal.visible_items IS 'An item that anyone may be shown.';
COMMENT ON COLUMN internal.visible_items.item_key IS 'Its key.';
COMMENT ON COLUMN internal.visible_items.item_id IS 'Its id.';
COMMENT ON COLUMN internal.visible_items.title IS 'Its title.';
COMMENT ON COLUMN internal.visible_items.url IS 'Its link.';
COMMENT ON COLUMN internal.visible_items.tags IS 'Its tags.';
COMMENT ON COLUMN internal.visible_items.user_count IS 'How many public rows give it a value.';
COMMENT ON COLUMN internal.visible_items.like_count IS 'How many of them are above neutral about it.';
COMMENT ON COLUMN internal.visible_items.is_available IS 'Whether it passes item_filters.';

-- A value as the measures and the models use it.
CREATE OR REPLACE MACRO internal.transform_value(kind, value) AS CASE kind WHEN 'counts' THEN ln(1 + value) ELSE value END;
