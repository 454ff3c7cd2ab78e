"""Type inference for the other columns of an items table: number, boolean, timestamp or text."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import TIME
from connectors.readers import cells
from connectors.readers.cells import InvalidValueError
from connectors.readers.numbers import parse_numbers
from connectors.readers.settings import FormatSettings
from connectors.readers.times import parse_times
from connectors.table.items import parse_labels

TRUE_WORDS, FALSE_WORDS = ["true", "yes", "t", "y"], ["false", "no", "f", "n"]
PLACEHOLDERS = ["unknown", "-", "--", "?"]  # missing values in a column that is not text
_CURRENCY = r"^[$€£¥]\s*|[\s\x{A0}]*[$€£¥]$"
_NUMBER_LIKE = r"^[-+−]?[.,]?\d[\d.,'’\s\x{A0}\x{202F}]*([eE][-+]?\d+)?$"  # noqa: RUF001
_CODE = r"^(0\d|\d{16,}$)"  # leading zeros, or more digits than a float holds
_DATE_LIKE = r"(?i)\d[-/.]\d+[-/.]\d|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d{4}"


def parse_attribute(
    raw: pa.ChunkedArray, settings: FormatSettings, is_localized: bool, is_strict: bool
) -> pa.ChunkedArray:
    """Return `raw` as floats, booleans, timestamps or strings, whichever type fits nearly all of its values.

    Raises:
        InvalidValueError: If a value is ambiguous or too long, or if `is_strict` and it does not fit the type.
            Otherwise a value that does not fit is null.
    """
    if pa.types.is_boolean(raw.type):
        return raw
    if pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type):
        numbers = raw.cast(pa.float64(), safe=False)
        return pc.if_else(pc.is_finite(numbers), numbers, None)
    if pa.types.is_timestamp(raw.type) or pa.types.is_date(raw.type):
        return raw.cast(TIME, safe=False)
    raw = raw if cells.is_text(raw) else raw.cast(pa.string())
    typed = cells.map_entries(raw, lambda entries: _parse_typed(entries, settings, is_localized, is_strict))
    return parse_labels(raw) if pa.types.is_null(typed.type) else typed


def _parse_typed(raw: pa.Array, settings: FormatSettings, is_localized: bool, is_strict: bool) -> pa.Array:
    """Return an array of the null type if the values are text."""
    text = pc.utf8_trim_whitespace(raw)
    words = pc.utf8_lower(text)
    is_missing = pc.or_(cells.is_null_marker(words), pc.is_in(words, pa.array(PLACEHOLDERS)))
    words = pc.if_else(is_missing, None, words)
    if pc.all(pc.is_in(words.drop_null(), pa.array(TRUE_WORDS + FALSE_WORDS))).as_py():
        return pc.if_else(is_missing, None, pc.is_in(words, pa.array(TRUE_WORDS)))
    amounts = pc.replace_substring_regex(pc.if_else(is_missing, None, text), _CURRENCY, "")
    if _is_dominant(pc.match_substring_regex(words, _DATE_LIKE)):
        with suppress(InvalidValueError):  # 1.234.567 is a number
            return parse_numbers(amounts, settings.decimal, is_localized)
        return parse_times(pc.if_else(is_missing, None, raw), settings.date_order, is_strict)
    is_number = pc.match_substring_regex(amounts, _NUMBER_LIKE)
    if not _is_dominant(is_number) or pc.any(pc.match_substring_regex(amounts, _CODE)).as_py():
        return pa.nulls(len(raw))
    try:
        amounts = amounts if is_strict else pc.if_else(is_number, amounts, None)
        numbers = parse_numbers(amounts, settings.decimal, is_localized)
    except InvalidValueError as error:
        error.value = raw[pc.index(amounts, error.value).as_py()]  # so that its row can be found
        raise
    return pc.if_else(pc.is_finite(numbers), numbers, None)


def _is_dominant(flags: pa.Array) -> bool:
    """Return whether `flags` is true but for a few outliers, so that one bad cell does not change a column's type."""
    true_count = pc.sum(flags, min_count=0).as_py()
    false_count = len(flags) - flags.null_count - true_count
    return true_count > false_count and false_count <= max(1, true_count // 10)
