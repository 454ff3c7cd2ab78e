"""Parsing of time columns to UTC: typed, numeric or ISO 8601. A time with no zone is taken to be in UTC."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import TIME
from connectors.readers.cells import is_null_marker, is_text, map_entries, require_all
from connectors.readers.dates import SECOND, parse_dates, parse_written_times
from connectors.readers.table_reader import Field

DAY = 86_400 * SECOND
MIN_TIME, MAX_TIME = -719_162 * DAY, 2_932_897 * DAY  # years 1 to 9999
MAX_EPOCH_SECONDS = 10**11  # the year 5138; a larger number is in a finer unit
SPREADSHEET_DAY_RANGE = (20_000, 80_000)  # 1954 to 2119
SPREADSHEET_EPOCH_DAY = 25_569
ISO_TYPES = [TIME, pa.timestamp("us", "UTC")]
ZERO_DATES = ["0000-00-00", "0000-00-00 00:00:00"]  # MySQL's null
UNREADABLE_ERROR = "is not a date or time that can be read. Write it like 2024-01-31 13:05."
ROUNDED_ERROR = (
    "has been rounded by a spreadsheet. Format the column as whole numbers in the original, and save it again."
)

_NUMBER = r"^-?\d+([.,]\d+)?([eE]\+?\d\d?)?$"
_ROUNDED_NUMBER = r"^\d([.,]\d{1,5})?E\+\d+$"  # 1.70671E+12; programs write every digit, or a lower-case e
_GROUPED_NUMBER = r"^\d{1,3}(\W\d{3}){2,}$"  # 964,982,703


def create_time_field(column: str | None, date_order: str | None) -> Field:
    """Return a field that parses `column` as UTC timestamps. A blank is null."""

    def parse_column(raw: pa.ChunkedArray) -> pa.ChunkedArray:
        if is_text(raw):
            return map_entries(raw, lambda text: parse_times(text, date_order))
        if pa.types.is_temporal(raw.type) or raw.null_count == len(raw):
            return _drop_out_of_range(raw.cast(TIME, safe=False).cast(pa.int64()))
        times = _convert_numbers(raw)
        if times.null_count > raw.null_count:
            require_all(pc.equal(times.is_null(), raw.is_null(nan_is_null=True)), raw, UNREADABLE_ERROR)
        return times

    return Field(column, parse_column, [pa.int64(), *ISO_TYPES])


def parse_times(raw: pa.Array, date_order: str | None = None, is_strict: bool = True) -> pa.Array:
    """Parse strings as UTC timestamps. A blank is null, as is an unreadable string unless `is_strict`.

    Raises:
        InvalidValueError: If a string is unreadable and `is_strict`, or the order of day and month is ambiguous.
    """
    text = pc.utf8_trim_whitespace(pc.replace_substring(raw, "\N{NARROW NO-BREAK SPACE}", " "))
    text = pc.if_else(pc.or_(is_null_marker(text), pc.is_in(text, pa.array(ZERO_DATES))), None, text)
    for iso_type in ISO_TYPES:
        with suppress(pa.ArrowInvalid):
            text[:100].cast(iso_type)  # Arrow formats an error for every invalid value, so fail early
            return _drop_out_of_range(text.cast(iso_type).cast(pa.int64()))
    if is_strict:
        require_all(pc.invert(pc.match_substring_regex(text, _ROUNDED_NUMBER)), raw, ROUNDED_ERROR)
    is_grouped = pc.match_substring_regex(text, _GROUPED_NUMBER)
    text = pc.coalesce(pc.replace_substring_regex(pc.if_else(is_grouped, text, None), r"\D", ""), text)
    is_number = pc.match_substring_regex(text, _NUMBER)
    numbers = pc.replace_substring(pc.if_else(is_number, text, None), ",", ".").cast(pa.float64())
    written = parse_written_times(pc.if_else(is_number, None, text), raw, date_order)
    times = pc.coalesce(_drop_out_of_range(written.cast(pa.int64())), _convert_numbers(numbers))
    if is_strict:
        require_all(pc.equal(times.is_valid(), text.is_valid()), raw, UNREADABLE_ERROR)
    return times


def _convert_numbers(values: pa.Array) -> pa.Array:
    """Convert epoch times in any unit, spreadsheet day numbers, or digits such as 20240131 and 202401311305.

    A value outside the years 1 to 9999 gives null.
    """
    minimum, maximum = (bound or 0 for bound in pc.min_max(values).as_py().values())
    if minimum >= 1900_01_01 and maximum <= 2100_12_31:
        dates = parse_dates(values.cast(pa.string()), values, None)
        if dates.null_count == values.null_count:
            return dates.cast(TIME)
    # As epoch milliseconds, these digits would be times in 1976 or 2611.
    for clock_format, shift in (("%H%M", 10**4), ("%H%M%S", 10**6)):
        if minimum >= 1990_01_01 * shift and maximum < 2100_01_01 * shift:
            digits = values.cast(pa.int64(), safe=False).cast(pa.string())
            times = pc.strptime(digits, f"%Y%m%d{clock_format}", "us", error_is_null=True)
            if times.null_count == values.null_count:
                return times
    if SPREADSHEET_DAY_RANGE[0] <= minimum and maximum <= SPREADSHEET_DAY_RANGE[1]:
        days = pc.subtract(values.cast(pa.float64()), SPREADSHEET_EPOCH_DAY)
        return pc.multiply(pc.round(pc.multiply(days, 86_400)).cast(pa.int64()), SECOND).cast(TIME)
    if pa.types.is_integer(values.type) and minimum * SECOND > MIN_TIME and maximum < MAX_EPOCH_SECONDS:
        return _convert_seconds(values.cast(pa.int64()))

    values = values.cast(pa.float64(), safe=False)
    microseconds, magnitudes = pc.multiply(values, SECOND), pc.abs(values)
    for units_per_second in (10**3, 10**6, 10**9):
        is_finer = pc.greater_equal(magnitudes, float(MAX_EPOCH_SECONDS * units_per_second // 1000))
        microseconds = pc.if_else(is_finer, pc.multiply(values, SECOND / units_per_second), microseconds)
    return _drop_out_of_range(pc.round(microseconds))


def _convert_seconds(seconds: pa.ChunkedArray) -> pa.ChunkedArray:
    """Overwrite the reader's column, which nothing reads again: a copy would raise peak memory by a third."""
    chunks = list(filter(len, seconds.chunks))
    if not all(chunk.buffers()[1].is_mutable for chunk in chunks):  # as from some Parquet files
        return pc.multiply(seconds, SECOND).cast(TIME)
    for chunk in chunks:
        np.frombuffer(chunk.buffers()[1], np.int64)[chunk.offset :][: len(chunk)] *= SECOND
    return seconds.cast(TIME)


def _drop_out_of_range(microseconds: pa.Array) -> pa.Array:
    """Return timestamps, with null for those that Python's `datetime` cannot represent."""
    minimum, maximum = (pa.scalar(bound).cast(microseconds.type, safe=False) for bound in (MIN_TIME, MAX_TIME))
    is_in_range = pc.and_(pc.greater(microseconds, minimum), pc.less(microseconds, maximum))
    return pc.if_else(is_in_range, microseconds, None).cast(pa.int64()).cast(TIME)
