-- The run that published the file, with every column of `runs`; no row if a client has emptied that table.

FROM runs
WHERE published
ORDER BY run_id DESC
LIMIT 1;
