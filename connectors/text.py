"""Decoding of bytes and HTML entities, for every reader of user files."""

import html
import re
from html.entities import html5

from connectors.errors import SourceError

ENCODING_ERROR = "this is not plain UTF-8, UTF-16 or Windows-1252 text. Save the file as UTF-8."
_ENTITY = re.compile(r"&(?:#\d{1,7};|#[xX][\da-fA-F]{1,6};|(\w+;))")


def detect_encoding(data: bytes) -> str | None:
    """Return the encoding of the first non-ASCII bytes in `data`, or None if there are none."""
    if data.isascii() or not (non_ascii := re.search(rb"[\x80-\xff]+", data)):
        return None
    # UnicodeDammit checks for a byte-order mark, then tries these in order. Statistical detectors misread `59 ℃`.
    from bs4.dammit import UnicodeDammit

    sample = non_ascii[0] + b" " * (2 + len(non_ascii[0]) % 2)  # a mark must be followed by whole UTF-16 code units
    return UnicodeDammit(sample, user_encodings=["utf_8", "cp1252", "latin_1"]).original_encoding


def decode_text(data: bytes, name: str) -> str:
    """Decode `data` without its byte-order mark. If encodings are mixed, raise SourceError naming the line."""
    try:
        return data.decode(detect_encoding(data) or "utf_8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise SourceError(f"{name}, line {line_number}: {ENCODING_ERROR}") from None


def decode_entities(text: str) -> str:
    """Decode the HTML entities that end in a semicolon. `html.unescape` turns `Rock&regret` into `Rock®ret`."""
    return _ENTITY.sub(lambda match: match[0] if match[1] and match[1] not in html5 else html.unescape(match[0]), text)
