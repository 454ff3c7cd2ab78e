-- The grammar of item filters, `NAME OP VALUE`, for every interface.
-- Inputs: internal.items, internal.attribute_types and internal.attribute_values.

-- The text `literal` as internal.attribute_values.number stores a value of `value_type`; null if it is not one.
CREATE OR REPLACE MACRO internal.parse_attribute_number(literal, value_type) AS
CASE value_type
    WHEN 'number' THEN try_cast(literal AS DOUBLE)
    WHEN 'boolean' THEN try_cast(literal AS BOOLEAN)::INTEGER
    WHEN 'timestamp' THEN CASE
        -- Without an offset a time is UTC, whatever the session's time zone.
        WHEN regexp_matches(literal, ':.*[+-]\d') THEN epoch_us(try_cast(literal AS TIMESTAMPTZ)) / 1e6
        ELSE epoch_us(try_cast(literal AS TIMESTAMP)) / 1e6
    END
END;

-- One row per filter in the list `filter_texts`. `problem` is the error message, or null if the filter is valid.
CREATE OR REPLACE MACRO internal.parse_filters(filter_texts) AS TABLE
WITH split_filters AS (
    SELECT
        filter_text,
        regexp_extract(
            nfc_normalize(filter_text),
            '^\s*([^<>=!]*[^<>=!\s])\s*(<=|>=|!=|<|>|=)\s*([^<>=\s].*?)\s*$',
            ['attribute', 'comparison', 'literal']
        ) AS parts
    FROM (SELECT unnest(filter_texts::VARCHAR[]) AS filter_text)
),
typed_filters AS (
    SELECT
        filter_text,
        parts.attribute,
        parts.comparison,
        regexp_replace(parts.literal, '^"(.*)"$|^''(.*)''$', '\1\2') AS filter_literal,
        attribute_types.name,
        attribute_types.type,
        internal.parse_attribute_number(filter_literal, attribute_types.type) AS filter_number
    FROM split_filters
    LEFT JOIN internal.attribute_types ON lower(attribute_types.name) = lower(parts.attribute)
),
known_attributes AS (
    SELECT string_agg(name || ' (' || type || ')', ', ' ORDER BY name) AS listing FROM internal.attribute_types
)
SELECT
    name, type, comparison, filter_number, lower(filter_literal) AS filter_string,
    'Invalid filter "' || coalesce(filter_text, '') || '": ' || CASE
        WHEN coalesce(comparison, '') = ''
            THEN 'expected NAME OP VALUE, such as year>=1990, where OP is one of = != < <= > >=.'
        WHEN listing IS NULL
            THEN 'the dataset has no item attributes. They are the extra columns of an items file or query.'
        WHEN name IS NULL THEN 'there is no attribute ' || attribute || '. Attributes: ' || listing || '.'
        WHEN type <> 'text' AND NOT coalesce(isfinite(filter_number), false) THEN name || ' takes ' || CASE type
            WHEN 'number' THEN 'a number such as 9.5'
            WHEN 'boolean' THEN 'true or false'
            ELSE 'a date or time such as 2024-01-31 or 2024-01-31 18:00'
        END || ', not ' || filter_literal || '.'
    END AS problem
FROM typed_filters, known_attributes;

-- One row per item that passes every filter in the list `filter_texts`; a null or empty list passes all items.
-- Text is compared ignoring case. An item without a value passes only `!=`. An invalid filter raises an error.
CREATE OR REPLACE MACRO internal.filter_items(filter_texts) AS TABLE
WITH conditions AS MATERIALIZED (
    SELECT
        name, type, filter_number, filter_string,
        CASE WHEN problem IS NULL THEN comparison ELSE error(problem) END AS comparison
    FROM internal.parse_filters(filter_texts)
),
compared_values AS (
    SELECT
        item_key,
        comparison,
        CASE type WHEN 'text' THEN lower(text) < filter_string ELSE number < filter_number END AS is_less,
        CASE type WHEN 'text' THEN lower(text) = filter_string ELSE number = filter_number END AS is_equal
    FROM internal.attribute_values
    JOIN conditions USING (name)
),
-- A satisfied condition counts 1, except that `!=` counts 0 when satisfied and -1 when violated.
item_totals AS (
    SELECT
        item_key,
        sum(CASE comparison
            WHEN '!=' THEN -is_equal::INTEGER
            WHEN '=' THEN is_equal::INTEGER
            WHEN '<' THEN is_less::INTEGER
            WHEN '<=' THEN (is_less OR is_equal)::INTEGER
            WHEN '>' THEN (NOT (is_less OR is_equal))::INTEGER
            ELSE (NOT is_less)::INTEGER
        END) AS satisfied_count
    FROM compared_values
    GROUP BY item_key
)
SELECT item_key
FROM (SELECT item_key FROM internal.items)
LEFT JOIN item_totals USING (item_key)
WHERE coalesce(satisfied_count, 0) = (SELECT count(*) FILTER (comparison <> '!=') FROM conditions);
