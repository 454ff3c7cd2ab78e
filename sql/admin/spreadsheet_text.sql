-- Text that a spreadsheet will not run as a formula.

CREATE OR REPLACE TEMP MACRO spreadsheet_text(text) AS
CASE
    WHEN regexp_matches(text, '^[=+\-@\t\r]') AND NOT regexp_full_match(text, '[+-]\d+(\.\d+)?') THEN '''' || text
    ELSE text
END;
