-- The last run that read the sources or did not succeed, with every column of `runs`.

FROM runs
WHERE status != 'succeeded' OR list_bool_or([starts_with(step, 'ingest') FOR step IN map_keys(step_seconds)])
ORDER BY run_id DESC
LIMIT 1;
