"""Lookup keys for film titles, equal across the spellings that MovieLens, IMDb and Letterboxd use."""

import re
from collections.abc import Iterator

from anyascii import anyascii

# A key's specificity, from the strongest evidence that two titles name one film to the weakest.
FULL, ALIAS, WITHOUT_ARTICLE, PARTIAL = range(4)

LEADING_ARTICLES = {"the", "a", "an", "l", "le", "la", "les", "el", "il", "der", "das"}
# The others are not removed from the front, where they are usually other words: Die Hard, Los Angeles.
TRAILING_ARTICLES = LEADING_ARTICLES | {"die", "los", "las", "un", "une", "una", "ein", "de", "het", "den", "o", "i"}
ROMAN_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
TENS_WORDS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORD_REPLACEMENTS = (
    ROMAN_NUMERALS
    | {word: str(number) for number, word in enumerate(NUMBER_WORDS, start=1)}
    | {word: str(10 * tens) for tens, word in enumerate(TENS_WORDS, start=2)}
    | {"&": "and", "part": "", "vol": "", "volume": ""}
)

_WORD = re.compile(r"[a-z0-9]+|&")
_ALIAS = re.compile(r"(?<=.)\((?:a\.k\.a\. )?([^()]*)\)(?=\s*(?:\(|$))")
_SUBTITLE_SEPARATOR = re.compile(r": | - ")


def generate_title_keys(title: str) -> Iterator[tuple[str, int]]:
    """Yield each lookup key of `title`, which has no year, with its specificity.

    `Ring, The (Ringu)` gives `thering` (FULL), `ring` (WITHOUT_ARTICLE) and `ringu` (ALIAS), among others.
    """
    yield from _generate_name_keys(title, FULL)
    if "(" in title:
        main_name, *aliases = filter(str.strip, _ALIAS.split(title))
        yield from _generate_name_keys(main_name, FULL)
        for alias in aliases:
            yield from _generate_name_keys(alias, ALIAS)


def _generate_name_keys(name: str, specificity: int) -> Iterator[tuple[str, int]]:
    name = _move_article_to_front(name.strip())
    words = _split_words(name)
    yield _join_words(words), specificity
    if len(words) > 1 and words[0] in LEADING_ARTICLES:
        yield _join_words(words[1:]), WITHOUT_ARTICLE
    first_part, *other_parts = _SUBTITLE_SEPARATOR.split(name)
    if other_parts:
        # Other sites list `Star Wars: Episode IV - A New Hope` by its first part, episode V by its last and episode
        # VII by both. They also omit a sequel's number, as in `Ice Age 2: The Meltdown`.
        first_words, last_words = _split_words(first_part), _split_words(other_parts[-1])
        series_words = first_words[:-1] if len(first_words) > 1 and len(first_words[-1]) == 1 else first_words
        yield _join_words(series_words + last_words), ALIAS
        yield _join_words(first_words), PARTIAL
        yield _join_words(last_words), PARTIAL


def _move_article_to_front(name: str) -> str:
    rest, separator, article = name.rpartition(", ")
    return f"{article} {rest}" if separator and article.lower().rstrip("'") in TRAILING_ARTICLES else name


def _split_words(name: str) -> list[str]:
    """Return the lower-case ASCII words of `name`, with numbers as digits. A name of only symbols is one word."""
    return [WORD_REPLACEMENTS.get(word, word) for word in _WORD.findall(anyascii(name).lower())] or [name]


def _join_words(words: list[str]) -> str:
    return "".join(words).replace("our", "or")  # Three Colours, Three Colors
