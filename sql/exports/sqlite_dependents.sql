-- Runs on SQLite. One row is the statement that creates an index or a trigger on a table.
-- Inputs: ?, the table's name.
SELECT sql
FROM sqlite_master
WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL
ORDER BY rowid;
