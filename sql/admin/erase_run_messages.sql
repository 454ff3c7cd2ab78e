-- Erases the messages of the runs other than $run_id, since they may name a forgotten user. Their figures stay.
-- Input: $erased, the text that replaces an error.

UPDATE runs
SET error = CASE WHEN error IS NOT NULL THEN $erased END, notes = [], source_errors = MAP {}, export_errors = MAP {}
WHERE run_id != $run_id;
