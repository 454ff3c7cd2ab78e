-- One row is a table or view that an export may name: the public ones, and the user's own.
-- Inputs: none.
SELECT table_name
FROM information_schema.tables
WHERE table_catalog = current_database() AND table_schema = 'main'
ORDER BY table_name;
