-- One row: the parts of the filter $text. filter_number is null for a text attribute, and problem for a valid filter.

SELECT name, comparison, filter_number, problem
FROM internal.parse_filters([$text]);
