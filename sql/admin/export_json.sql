-- Writes the rows as one JSON array.

COPY (FROM exported_rows) TO $path (FORMAT json, ARRAY true);
