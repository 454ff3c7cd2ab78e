-- Stores run records, and deletes the oldest so that the file does not grow without bound.
-- Inputs: run_records, with the columns of runs; $max_run_records.

-- A finished record is the later one: exports end after the file is published.
DELETE FROM runs WHERE run_id IN (SELECT run_id FROM run_records WHERE finished_at IS NOT NULL);

INSERT INTO runs BY NAME FROM run_records ANTI JOIN runs USING (run_id) ORDER BY run_id;

DELETE FROM runs WHERE run_id NOT IN (SELECT run_id FROM runs ORDER BY run_id DESC LIMIT $max_run_records);

DELETE FROM evaluations
WHERE run_id NOT IN (SELECT DISTINCT run_id FROM evaluations ORDER BY run_id DESC LIMIT $max_run_records);
