-- One of the best $n visible items whose title matches $title or whose id or link is in the list $candidate_ids.
-- A number is more often a title (300, 2001) than an id that happens to equal it, so whole and main titles come first.

SELECT item_id, title, user_count, is_id_match, match_level
FROM internal.match_items($title, $candidate_ids)
JOIN internal.visible_items USING (item_key)
ORDER BY
    CASE WHEN match_level <= 4 THEN 1 WHEN is_id_match THEN 2 ELSE match_level END,
    CASE WHEN match_level <= 4 THEN is_id_match END DESC,
    -- A main title competes with a whole title on popularity: `lord of the rings` is not only the 1978 film.
    CASE WHEN match_level <= 4 THEN user_count END DESC,
    match_level,
    user_count DESC,
    item_id
LIMIT $n;
