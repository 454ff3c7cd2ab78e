"""Parsing of id and text columns. The work is done once per dictionary entry, not once per row."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import ID, MAX_FIELD_LENGTH
from connectors.ids import FLOAT_ID_PATTERN
from connectors.redact import redact_secrets

LONG_FIELD_ERROR = f"is longer than the limit of {MAX_FIELD_LENGTH:,} characters."
NULL_MARKERS = ["", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n", "-", "?"]  # lower case
NULL_IDS = ["", "NULL", "\\N", "NaN", "#N/A"]  # the other markers are plausible names


class InvalidValueError(Exception):
    """A value that cannot be parsed. `TableReader` adds the file, the line and the column to the message."""

    def __init__(self, value: pa.Scalar, problem: str, row_index: int | None = None) -> None:
        text = str(value).strip() if value.is_valid else ""
        super().__init__(f"{format_value(text)} {problem}" if text else "is empty.")
        self.value, self.row_index = value, row_index

    def find_row_index(self, column: pa.ChunkedArray) -> int:
        """Return the index of the first row of the raw `column` that holds the value."""
        if self.row_index is not None:
            return self.row_index
        if pc.is_null(self.value, nan_is_null=True).as_py():
            matches = pc.is_null(column, nan_is_null=True)
        else:
            matches = map_entries(column, lambda entries: pc.equal(entries, self.value))
        return pc.index(matches, True).as_py()


def format_value(text: str) -> str:
    """Quote `text` for a message: shortened, with secrets masked and control characters escaped."""
    text = redact_secrets(text.strip()[:1000])
    return repr(text[:80] + "…" * (len(text) > 80))


def format_names(names: list[str], max_count: int = 20) -> str:
    return ", ".join(map(format_value, names[:max_count])) + ", …" * (len(names) > max_count)


def require_all(is_valid: pa.Array, values: pa.Array, problem: str) -> None:
    """Raise InvalidValueError for the first of `values` where `is_valid` is false. Null counts as valid."""
    if not pc.all(is_valid, min_count=0).as_py():
        raise InvalidValueError(values[pc.index(is_valid, False).as_py()], problem)


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (ID, pa.string())


def is_null_marker(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(text), pa.array(NULL_MARKERS))


def encode_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return `column` with a dictionary for each chunk."""
    if pa.types.is_dictionary(column.type):
        return column
    chunks = [chunk.dictionary_encode() for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), column.type))


def get_entries(column: pa.ChunkedArray) -> pa.Array:
    """Return the concatenated dictionaries of an encoded column."""
    return pa.chunked_array([chunk.dictionary for chunk in column.chunks], column.type.value_type).combine_chunks()


def map_entries(column: pa.ChunkedArray, convert: Callable[[pa.Array], pa.Array]) -> pa.ChunkedArray:
    """Call `convert` once on the dictionary entries of `column`, and return the result for each row, decoded."""
    column = encode_column(column)
    converted = convert(get_entries(column))
    chunks = [entries.take(chunk.indices) for chunk, entries in _split_by_chunk(column, converted)]
    return pa.chunked_array(chunks, converted.type)


def replace_entries(column: pa.ChunkedArray, new_entries: pa.Array) -> pa.ChunkedArray:
    """Return the encoded `column` with `new_entries`, merging those that are now equal."""
    chunks = [part.dictionary_encode().take(chunk.indices) for chunk, part in _split_by_chunk(column, new_entries)]
    return pa.chunked_array(chunks, ID)


def map_strings(strings: pa.Array, is_selected: pa.Array, convert: Callable[[str], str | None]) -> pa.Array:
    """Apply the Python function `convert` to the selected `strings` only."""
    is_selected = pc.fill_null(is_selected, False)
    converted = pa.array(map(convert, strings.filter(is_selected).to_pylist()), pa.string())
    return pc.replace_with_mask(strings, is_selected, converted) if len(converted) else strings


def drop_unused_entries(chunk: pa.DictionaryArray) -> pa.DictionaryArray:
    used = chunk.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, chunk.dictionary.take(used.dictionary))


def filter_rows(table: pa.Table, is_kept: pa.ChunkedArray) -> pa.Table:
    """Filter `table`, and drop the dictionary entries that no remaining row uses."""
    columns = [
        pa.chunked_array(map(drop_unused_entries, column.chunks), ID) if column.type == ID else column
        for column in table.filter(is_kept).columns
    ]
    return pa.table(columns, table.column_names)


def parse_ids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return `column` as encoded ids in the form of `connectors.ids.normalize_id`. A blank id is null."""
    column = encode_column(column)
    raw = get_entries(column)
    are_digits = raw.type == pa.string() and pc.all(pc.ascii_is_decimal(raw)).as_py()
    if are_digits and pc.max(pc.binary_length(raw)).as_py() <= MAX_FIELD_LENGTH:
        return column
    ids = _convert_to_text(raw)
    require_all(pc.invert(pc.match_substring(ids, "\n")), raw, "runs over several lines. Is a quote left open?")
    ids = map_strings(ids, pc.ends_with(ids, ".0"), lambda text: re.sub(FLOAT_ID_PATTERN, r"\1", text))
    ids = pc.if_else(_is_null_id(ids), None, ids)
    return column if ids.equals(raw) else replace_entries(column, ids)


def parse_encoded_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return `column` as encoded text, trimmed and in NFC. A blank value is null."""
    column = encode_column(column)
    text = _convert_to_text(get_entries(column))
    return replace_entries(column, pc.if_else(pc.equal(text, ""), None, text))


def parse_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Like `parse_encoded_texts`, but return plain strings."""
    return parse_encoded_texts(column).cast(pa.string())


def _is_null_id(ids: pa.Array) -> pa.Array:
    """`NA` and `nan` are missing values among integers, as R and pandas write them, but ids among names."""
    is_marker = is_null_marker(ids)
    if not pc.any(is_marker).as_py():
        return is_marker
    are_integers = pc.all(pc.match_substring_regex(ids.filter(pc.invert(is_marker)), r"^(0|[1-9]\d*)$")).as_py()
    return is_marker if are_integers else pc.is_in(ids, pa.array(NULL_IDS))


def _convert_to_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        floats = pc.if_else(pc.is_nan(values), None, values.cast(pa.float64()))
        exact_limit = 2.0 ** {16: 11, 32: 24, 64: 53}[values.type.bit_width]
        require_all(pc.less(pc.abs(floats), exact_limit), values, "is not exact as a float. Store it as text.")
        integers = floats.cast(pa.int64(), safe=False)
        return pc.if_else(pc.equal(integers, floats), integers.cast(pa.string()), values.cast(pa.string()))
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    require_all(pc.less_equal(pc.utf8_length(text), MAX_FIELD_LENGTH), values, LONG_FIELD_ERROR)
    require_all(pc.invert(pc.match_substring(text, "\0")), values, "has a NUL character. Delete it.")
    return map_strings(text, pc.invert(pc.string_is_ascii(text)), lambda value: unicodedata.normalize("NFC", value))


def _split_by_chunk(column: pa.ChunkedArray, entries: pa.Array) -> Iterator[tuple[pa.DictionaryArray, pa.Array]]:
    offsets = accumulate((len(chunk.dictionary) for chunk in column.chunks), initial=0)
    for chunk, offset in zip(column.chunks, offsets, strict=False):
        yield chunk, entries.slice(offset, len(chunk.dictionary))
