-- Fills internal.title_spellings and internal.title_words from internal.items.

-- One row per item, with the ways to type its title. Alternative titles are in parentheses, and an article may come
-- last: `Ring, The (Ringu) (1998)` gives `ring the ringu`, `ring the`, `the ring` and `ringu`.
CREATE OR REPLACE TEMP TABLE parsed_titles AS
WITH folded_titles AS (
    SELECT
        item_key,
        title,
        internal.fold_text(title) AS folded_title,
        regexp_replace(folded_title, '\(\d{4}(\W\d{0,4})?\)', ' ', 'g') AS undated_title
    FROM internal.items
    WHERE NOT is_private
)
SELECT
    item_key,
    title,
    internal.strip_punctuation(regexp_extract(folded_title, '.*\((\d{4}(\W\d{0,4})?)\)', 1)) AS year,
    list_distinct([
        nullif(internal.strip_punctuation(variant), '')
        FOR variant IN CASE
            WHEN regexp_matches(undated_title, '[(,]') THEN [undated_title] || string_split_regex(
                undated_title || '(' || regexp_replace(
                    undated_title, '([^()]*), (the|an?|l[aeo]s|l[ae''’]|el|il|der|die|das) *([()]|$)', '\2 \1\3', 'g'
                ),
                '\(a\.k\.a\. |[()]'
            )
            ELSE [undated_title]
        END
    ]) AS spellings,
    CASE WHEN contains(undated_title, ': ') OR contains(undated_title, ' - ')
        THEN internal.strip_punctuation(split_part(split_part(undated_title, ': ', 1), ' - ', 1))
    END AS main_title,
    -- `spiderman` is a word of `Spider-Man 2`.
    CASE WHEN regexp_matches(undated_title, '\S[-/.·*]\S')
        THEN internal.strip_punctuation(regexp_replace(undated_title, '[-/.·*]', '', 'g'))
    END AS joined_words
FROM folded_titles;

UPDATE parsed_titles SET spellings = [internal.normalize_text(title)] WHERE len(spellings) = 0;

TRUNCATE internal.title_spellings;
INSERT INTO internal.title_spellings (item_key, spelling, spelling_hash, is_main_title)
WITH undated_spellings AS (
    SELECT item_key, unnest(spellings) AS spelling, year FROM parsed_titles
),
all_spellings AS (
    SELECT item_key, spelling, false AS is_main_title FROM undated_spellings
    UNION ALL
    SELECT item_key, spelling || ' ' || year, false FROM undated_spellings WHERE year <> ''
    UNION ALL
    SELECT item_key, main_title, true FROM parsed_titles WHERE main_title <> ''
)
SELECT item_key, spelling, internal.hash_spelling(spelling), is_main_title FROM all_spellings;

TRUNCATE internal.title_words;
INSERT INTO internal.title_words (item_key, words)
SELECT item_key, concat_ws(' ', '', list_aggr(spellings, 'string_agg', ' | '), '|', joined_words, '|' || year)
FROM parsed_titles;

DROP TABLE parsed_titles;
