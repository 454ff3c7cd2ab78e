"""Parsing of numbers in the usual locales: 3.5, 3,5, 1,234.5, 1.234,5 and 1 234."""

import pyarrow as pa
import pyarrow.compute as pc

from connectors.readers.cells import is_null_marker, is_text, map_entries, require_all
from connectors.readers.table_reader import Field, TableReader

MAX_MAGNITUDE = 1e15  # sums of such counts stay within the warehouse's DECIMAL(38, 15)
MAGNITUDE_ERROR = f"is beyond the limit of ±{MAX_MAGNITUDE:.0e}."
DECIMAL_ADVICE = "Pass --decimal point or --decimal comma (`decimal` in the config)."
SEPARATORS = {"point": (".", ","), "comma": (",", ".")}  # decimal, thousands
_ACCOUNTING_NEGATIVE = r"^(?:\((\d.*)\)|(\d.*)-)$"  # (2) and 2-


def create_number_field(reader: TableReader, column: str | None, decimal: str | None) -> Field:
    """Return a field that parses `column` as floats within `MAX_MAGNITUDE`. A blank, `NULL` or NaN is null."""

    def convert_values(raw: pa.Array) -> pa.Array:
        values = parse_numbers(raw, decimal, reader.has_localized_numbers) if is_text(raw) else raw
        values = values.cast(pa.float64(), safe=False)
        if pc.any(is_nan := pc.is_nan(values)).as_py():
            values = pc.if_else(is_nan, None, values)
        is_in_range = pc.and_(pc.greater_equal(values, -MAX_MAGNITUDE), pc.less_equal(values, MAX_MAGNITUDE))
        require_all(is_in_range, raw, MAGNITUDE_ERROR)
        return values

    def parse_column(raw: pa.ChunkedArray) -> pa.ChunkedArray:
        return map_entries(raw, convert_values) if is_text(raw) else convert_values(raw)

    has_decimal_point = decimal == "point" or not (decimal or reader.has_localized_numbers)
    return Field(column, parse_column, [pa.float64()] if has_decimal_point else [])


def parse_numbers(raw: pa.Array, decimal: str | None, is_localized: bool) -> pa.Array:
    """Parse strings that share one decimal separator, so that any unambiguous value determines it for the rest.

    Raises:
        InvalidValueError: If a value is not a number, or the separator is inconsistent or ambiguous.
    """
    text = pc.replace_substring(pc.utf8_trim_whitespace(raw), "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(text, _ACCOUNTING_NEGATIVE, r"-\1\2")
    text = pc.if_else(is_null_marker(text), None, text)

    def require_parsed(values: pa.Array, problem: str) -> pa.Array:
        require_all(pc.equal(values.is_valid(), text.is_valid()), raw, problem)
        return values

    point, comma = (_parse_with_separators(text, *SEPARATORS[name]) for name in ("point", "comma"))
    require_parsed(pc.coalesce(point, comma), "is not a number.")
    if decimal:
        return require_parsed(point if decimal == "point" else comma, f"is not a number with a decimal {decimal}.")
    if max(point.null_count, comma.null_count) > text.null_count:
        values = min(point, comma, key=lambda candidate: candidate.null_count)
        return require_parsed(values, "has another decimal mark than the rest of the column.")
    if is_localized or pc.any(pc.match_substring(text, ",")).as_py():
        require_all(pc.equal(point, comma), raw, f"could have thousands or decimals. {DECIMAL_ADVICE}")
    return point


def _parse_with_separators(text: pa.Array, decimal: str, thousands: str) -> pa.Array:
    """Return floats, with null where `text` does not have that format."""
    separator = f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
    integer = rf"(\d+|[1-9]\d{{0,2}}({separator}\d{{3}})+)"
    is_match = pc.match_substring_regex(text, rf"^[+-]?({integer}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$")
    digits = pc.replace_substring_regex(pc.if_else(is_match, text, None), separator, "")
    return pc.replace_substring(digits, decimal, ".").cast(pa.float64())
