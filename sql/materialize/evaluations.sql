-- Stores measurements, replacing any that the same run already has on the same split.
-- Inputs: the Arrow table measurements, with the other columns of evaluations; $run_id and $measured_at.

DELETE FROM evaluations WHERE run_id = $run_id AND split IN (SELECT split FROM measurements);

INSERT INTO evaluations BY NAME SELECT *, $run_id AS run_id, $measured_at AS measured_at FROM measurements;
