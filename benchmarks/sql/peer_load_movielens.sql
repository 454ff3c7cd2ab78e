-- Stores the MovieLens files in the variable `directory`. One row of the result is a rating.

CREATE OR REPLACE TABLE ratings AS FROM read_csv(getvariable('directory') || '/ratings.csv');
CREATE OR REPLACE TABLE movies AS FROM read_csv(getvariable('directory') || '/movies.csv');
SELECT userId::INTEGER AS user, movieId::INTEGER AS item, rating::FLOAT AS rating FROM ratings;
