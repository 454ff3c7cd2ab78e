"""Parsing of JSON documents and JSON Lines, with limits and located errors."""

import re
from collections.abc import Generator

from pydantic import JsonValue
from pydantic_core import from_json

from connectors.errors import SourceError
from connectors.readers.cells import format_value
from connectors.readers.file import InputFile
from connectors.readers.text_stream import open_text
from connectors.text import decode_text

MAX_DEPTH = 200  # enforced by `from_json`

JsonObject = dict[str, JsonValue]


def parse_json(text: str, name: str) -> JsonValue:
    """Parse one JSON document. Raise SourceError, with `name` and the line, if it is invalid or nested too deeply."""
    try:
        return from_json(text)
    except ValueError as error:
        problem = str(error).replace("recursion limit exceeded", f"nested deeper than the limit of {MAX_DEPTH} levels")
        problem = problem.replace("EOF while parsing", "the file ends within")
        raise SourceError(f"{name} is not valid JSON: {problem}.") from None


def read_json(file: InputFile) -> JsonValue:
    """Decode and parse `file` as one JSON document."""
    return parse_json(decode_text(file.read_bytes(), str(file)), str(file))


def is_json_lines(file: InputFile) -> bool:
    """Return whether the first non-blank line of `file` is a whole JSON object."""
    return parse_json_object(re.split(r"[\r\n]", file.head_text.lstrip(), maxsplit=1)[0]) is not None


def iter_json_lines(file: InputFile) -> Generator[tuple[int, JsonObject]]:
    """Yield the line number and the object of each non-blank line. Raise SourceError if a line is not an object."""
    with open_text(file) as text, text.open_lines() as lines:
        for line_number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            if (record := parse_json_object(line)) is None:
                raise SourceError(
                    f"{file}, line {line_number}: {format_value(line)} is not a JSON object. JSON Lines has one "
                    f"complete object per line, nested at most {MAX_DEPTH} levels deep."
                )
            yield line_number, record


def parse_json_object(text: str) -> JsonObject | None:
    """Return the object that `text` holds, or None if it holds anything else."""
    try:
        value = from_json(text.encode())
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
