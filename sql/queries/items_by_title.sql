-- One row per text in the list $titles that is a whole title, with the keys of the items that match it most closely.

WITH closest_matches AS (
    SELECT search_text, item_key
    FROM internal.match_whole_titles($titles)
    QUALIFY match_level = least(min(match_level) OVER (PARTITION BY search_text), 3)
)
SELECT search_text, list(item_key ORDER BY item_key) AS item_keys
FROM closest_matches
GROUP BY search_text;
