-- One row is a film in a personal export, in the export's order.
-- Inputs: none.

SELECT
    source,
    user_id,
    try_cast(ltrim(imdb_id, 't') AS BIGINT) AS imdb_id,
    coalesce(title, imdb_id) AS title,
    original_title,
    year,
    is_film,
    value,
    occurred_at
FROM internal.film_ratings
ORDER BY source, rowid;
