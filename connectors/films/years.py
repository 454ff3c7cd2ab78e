"""Release years in film titles."""

import re

# The last parenthesised year or range of years, as in `Heat (1995) (V)` and `Dark (2017-2020)`.
_DATED_TITLE = re.compile(r"(.+)\((\d{4})(?:\W\d{0,4})?\)", re.DOTALL)


def split_year(title: str) -> tuple[str, int | None]:
    """Return the text of `title` before its year, and the year; or `title` and None."""
    dated_title = _DATED_TITLE.match(title)
    return (dated_title[1], int(dated_title[2])) if dated_title else (title, None)
