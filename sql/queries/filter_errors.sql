-- One row per invalid filter in the list $filters, with its error message.

SELECT problem
FROM internal.parse_filters($filters)
WHERE problem IS NOT NULL
ORDER BY problem;
