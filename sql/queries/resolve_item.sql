-- One item that $title or the list $candidate_ids may name: the id, whole title and main title matches, and the
-- best level of partial matches if there is no better title. A hidden item must be named in full.

SELECT item_id, title, user_count, is_id_match, match_level
FROM internal.match_items($title, $candidate_ids)
JOIN internal.items USING (item_key)
WHERE NOT is_hidden OR is_id_match OR match_level <= 3
QUALIFY is_id_match OR match_level <= greatest(min(match_level) OVER (), 4)
ORDER BY user_count DESC, item_id;
