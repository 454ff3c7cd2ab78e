-- Matching typed text to items, for the command, the Python API, the web server and the public macros.
-- Input: internal.items. sql/public/0_search_index.sql fills the two index tables.

CREATE OR REPLACE TABLE internal.title_spellings (
    item_key INTEGER, spelling VARCHAR, spelling_hash UBIGINT, is_main_title BOOLEAN
);
COMMENT ON TABLE internal.title_spellings IS 'One way to type the whole title of an item that is not private.';
COMMENT ON COLUMN internal.title_spellings.item_key IS 'The item.';
COMMENT ON COLUMN internal.title_spellings.spelling IS 'The normalized text.';
COMMENT ON COLUMN internal.title_spellings.spelling_hash IS 'A hash of spelling without spaces and a leading "the".';
COMMENT ON COLUMN internal.title_spellings.is_main_title IS 'Whether it is only the part before a subtitle.';

CREATE OR REPLACE TABLE internal.title_words (item_key INTEGER, words VARCHAR);
COMMENT ON TABLE internal.title_words IS 'The searchable text of an item that is not private.';
COMMENT ON COLUMN internal.title_words.item_key IS 'The item.';
COMMENT ON COLUMN internal.title_words.words IS 'The spellings of its title, each between spaces, then its year.';

-- Lower case, without accents or apostrophes, and with `and` for `&`. The French article l' stays a separate word.
-- strip_accents leaves the letters that Unicode does not decompose, such as the first of Łódź.
CREATE OR REPLACE MACRO internal.fold_text(phrase) AS
regexp_replace(
    replace(
        CASE
            WHEN strlen(phrase) = length(phrase) THEN lower(phrase)  -- ASCII
            ELSE replace(replace(replace(
                translate(strip_accents(lower(phrase)), 'łøđðħı', 'loddhi'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'
            )
        END,
        ' & ', ' and '
    ),
    '(\bl[''’])|[''’]', '\1', 'g'
);

CREATE OR REPLACE MACRO internal.strip_punctuation(phrase) AS trim(regexp_replace(phrase, '[^\pL\pN]+', ' ', 'g'));

-- Text without letters or digits, such as the band name !!!, is kept as it is.
CREATE OR REPLACE MACRO internal.normalize_text(phrase) AS
coalesce(nullif(internal.strip_punctuation(internal.fold_text(phrase)), ''), trim(phrase));

-- md5, because the result of hash() differs between DuckDB versions.
CREATE OR REPLACE MACRO internal.hash_spelling(phrase) AS
(md5_number(regexp_replace(phrase, '^the | ', '', 'g')) & 9223372036854775807)::UBIGINT;

-- One row per text in the list `search_texts` and item whose title it spells. match_level is 1 if the two differ only
-- in case, 2 if they normalize to the same text, 3 if spaces or a leading `the` also differ, and 4 for a main title.
CREATE OR REPLACE MACRO internal.match_whole_titles(search_texts) AS TABLE
WITH normalized_texts AS (
    SELECT search_text, internal.normalize_text(search_text) AS normalized_text
    FROM (SELECT unnest(search_texts::VARCHAR[]) AS search_text)
)
SELECT
    search_text,
    item_key,
    min(CASE
        WHEN lower(title) = lower(search_text) THEN 1
        WHEN is_main_title THEN 4
        WHEN spelling = normalized_text THEN 2
        ELSE 3
    END) AS match_level
FROM normalized_texts
JOIN internal.title_spellings ON spelling_hash = internal.hash_spelling(normalized_text)
JOIN internal.items USING (item_key)
GROUP BY search_text, item_key;

-- One row per item whose title contains every word of `search_text`. match_level is 5 if the words are adjacent and
-- begin at the start of a word, and otherwise 6.
CREATE OR REPLACE MACRO internal.match_title_words(search_text) AS TABLE
WITH query AS (
    SELECT
        normalized_text,
        -- Nearly every title contains the letters of `E.T.`, so a single letter must be a whole word, unless it ends
        -- the text and may be the start of one.
        CASE WHEN regexp_matches(typed_text, '\pL$') THEN regexp_extract(normalized_text, '\S+$') END AS last_word,
        [
            CASE
                WHEN NOT regexp_full_match(word, '[a-z0-9]') THEN word
                WHEN word = last_word THEN ' ' || word
                ELSE ' ' || word || ' '
            END
            FOR word IN string_split(normalized_text, ' ')
        ] AS patterns
    FROM (SELECT search_text AS typed_text, internal.normalize_text(search_text) AS normalized_text)
)
SELECT item_key, CASE WHEN contains(words, ' ' || normalized_text) THEN 5 ELSE 6 END AS match_level
FROM internal.title_words, query
WHERE CASE WHEN contains(words, patterns[1]) THEN list_bool_and([contains(words, pattern) FOR pattern IN patterns]) END;

-- One row per item that is not private and has an id or link in the list `candidate_ids`, or a title that matches
-- `search_text`. match_level is null if only the id or link matches.
CREATE OR REPLACE MACRO internal.match_items(search_text, candidate_ids) AS TABLE
WITH all_matches AS (
    SELECT item_key, match_level, false AS is_id_match FROM internal.match_whole_titles([search_text])
    UNION ALL
    SELECT item_key, match_level, false FROM internal.match_title_words(search_text)
    UNION ALL
    SELECT item_key, NULL, true
    FROM (SELECT item_key, item_id AS stored_id, url AS stored_url FROM internal.items WHERE NOT is_private)
    WHERE list_contains(candidate_ids, stored_id) OR list_contains(candidate_ids, stored_url)
)
SELECT item_key, min(match_level) AS match_level, bool_or(is_id_match) AS is_id_match
FROM all_matches
GROUP BY item_key;
