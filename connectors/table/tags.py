"""Parsing of a tags column that holds lists or delimited text."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import MAX_FIELD_LENGTH, TAGS
from connectors.readers.cells import LONG_FIELD_ERROR, InvalidValueError, map_entries
from connectors.text import decode_entities

_LIST_LITERAL = re.compile(r"""\[\s*(['"].*['"]\s*)?\]""")  # as a data frame writes a list to CSV
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")


def parse_tags(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a list of distinct, trimmed tags for each row, or null if it has none."""
    if pa.types.is_nested(column.type):
        lists = pa.chunked_array([_clean_lists(column.cast(TAGS).to_pylist())])
    else:
        lists = map_entries(column, _split_tags)
    tags = pc.list_flatten(lists)
    if (index := pc.index(pc.greater(pc.utf8_length(tags), MAX_FIELD_LENGTH), True).as_py()) >= 0:
        raise InvalidValueError(tags[index], LONG_FIELD_ERROR, pc.list_parent_indices(lists)[index].as_py())
    return lists


def _split_tags(raw: pa.Array) -> pa.Array:
    """Split at the first of `|`, `;` and `,` that the column uses."""
    cells = list(map(decode_entities, raw.cast(pa.string()).to_pylist()))
    separator = next((candidate for candidate in "|;" if any(candidate in cell for cell in cells)), ",")
    return _clean_lists(
        [
            list(map("".join, _QUOTED.findall(cell))) if _LIST_LITERAL.fullmatch(cell) else cell.split(separator)
            for cell in cells
        ]
    )


def _clean_lists(lists: list[list[str]]) -> pa.Array:
    trimmed = ((unicodedata.normalize("NFC", tag.strip()) for tag in tags or () if tag) for tags in lists)
    return pa.array([list(dict.fromkeys(filter(None, tags))) or None for tags in trimmed], TAGS)
