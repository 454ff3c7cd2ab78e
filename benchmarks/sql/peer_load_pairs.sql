-- Stores the CSV file in the variable `ratings_path`. One row of the result is a user and an item.

CREATE OR REPLACE TABLE ratings AS FROM read_csv(getvariable('ratings_path'));
SELECT #1::INTEGER AS user, #2::INTEGER AS item FROM ratings;
