-- One of the $n most used tags.

SELECT tag
FROM top_tags
WHERE rank <= $n
ORDER BY rank;
