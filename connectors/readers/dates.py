"""Parsing of written dates and times. Common spellings are vectorized, and dateutil parses the rest one by one."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import TIME
from connectors.readers.cells import require_all

SECOND = 10**6
DATE_ORDER_ADVICE = "Pass --date-order dmy or --date-order mdy (`date_order` in the config)."
# Hours east of UTC. Abbreviations with several meanings (BST, CST, IST) are left out, and so rejected.
ZONE_OFFSETS = {"": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2}
ZONE_OFFSETS |= {"EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ZONE_OFFSETS |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_DATE_AND_TIME = r"""(?i)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (?P<date>\d{8}|[a-z\d]+[-/.,\s]+[a-z\d]+[-/.,\s]+\d+)
    (?:(?:T|:|,?\s+(?:at\s+)?)(?P<hour>[01]?\d|2[0-3])[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?
        \s*(?:(?P<meridiem>[ap])\.?m\.?)?
        \s*(?P<zone>[a-z]{0,4})
        (?:\s*(?P<sign>[+-])(?P<zone_hour>[01]?\d):?(?P<zone_minute>[0-5]\d)?(?:\s+[a-z]{3,5}|\s+\([^)]*\)|\[[^]]*\])?)?
    )?$"""
_YEAR_LAST = r"^(\w+ \w+ +\d+) (\d\d:\d\d:\d\d.*) (\d{4})$"  # Wed Jan 31 13:05:00 +0000 2024
_UNAMBIGUOUS_FORMATS = ["%Y%m%d", "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
_FORMATS_BY_ORDER = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"]}
# dateutil guesses the order of day and month for each value, so it gets only a leading year or a month's name.
_HAS_FIXED_ORDER = r"(?i)^\d{4}(\D|\d{4}T)|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d{4}"


def parse_written_times(text: pa.Array, raw: pa.Array, date_order: str | None) -> pa.Array:
    """Return UTC timestamps, with null where `text` is unreadable. `raw` supplies the values for error messages."""
    parts = pc.extract_regex(
        pc.replace_substring_regex(text, _YEAR_LAST, r"\1 \3 \2"), re.sub(r"\n *", "", _DATE_AND_TIME)
    )
    dates = parse_dates(pc.struct_field(parts, "date"), raw, date_order)
    times = pc.add(dates.cast(TIME), _compute_utc_clock(parts))
    is_rare = pc.fill_null(pc.match_substring_regex(pc.if_else(times.is_null(), text, None), _HAS_FIXED_ORDER), False)
    rare_times = pa.array(map(_parse_rare_time, text.filter(is_rare).to_pylist()), TIME)
    return pc.replace_with_mask(times, is_rare, rare_times) if len(rare_times) else times


def parse_dates(text: pa.Array, raw: pa.Array, date_order: str | None) -> pa.Array:
    """Return dates, with null where `text` is unreadable. One order of day and month applies to all values.

    Raises:
        InvalidValueError: If there is no `date_order` and no value, such as a 31st, determines it.
    """
    distinct = pc.unique(text).drop_null()
    indices = pc.index_in(text, distinct)

    def parse_in_order(order: str) -> pa.Array:
        # No locale writes the month first with dots.
        dates = [_parse_date(value, date_order or ("dmy" if "." in value else order)) for value in distinct.to_pylist()]
        return pa.array(dates, pa.date32()).take(indices)

    day_first, month_first = parse_in_order("dmy"), parse_in_order("mdy")
    if day_first.null_count == month_first.null_count:
        require_all(
            pc.equal(day_first, month_first), raw, f"could have the day or the month first. {DATE_ORDER_ADVICE}"
        )
    return min(day_first, month_first, key=lambda dates: dates.null_count)


def _compute_utc_clock(parts: pa.StructArray) -> pa.Array:
    """Return the duration since midnight, less the zone's offset. An unknown zone gives null."""

    def get_number(name: str) -> pa.Array:
        digits = pc.ascii_lpad(pc.struct_field(parts, name), 1, "0")
        return pc.replace_substring(digits, ",", ".").cast(pa.float64())

    def compute_seconds(hours: pa.Array, minutes: pa.Array) -> pa.Array:
        return pc.add(pc.multiply(hours, 3600), pc.multiply(minutes, 60))

    hour, meridiem = get_number("hour"), pc.ascii_lower(pc.struct_field(parts, "meridiem"))
    hour = pc.if_else(pc.and_(pc.equal(meridiem, "a"), pc.equal(hour, 12)), 0, hour)
    hour = pc.if_else(pc.and_(pc.equal(meridiem, "p"), pc.less(hour, 12)), pc.add(hour, 12), hour)
    zone_indices = pc.index_in(pc.ascii_upper(pc.struct_field(parts, "zone")), pa.array(ZONE_OFFSETS))
    named_offset = compute_seconds(pa.array(ZONE_OFFSETS.values(), pa.float64()).take(zone_indices), 0)
    offset, sign = compute_seconds(get_number("zone_hour"), get_number("zone_minute")), pc.struct_field(parts, "sign")
    offset = pc.if_else(pc.equal(sign, ""), named_offset, pc.if_else(pc.equal(sign, "-"), pc.negate(offset), offset))
    seconds = pc.subtract(pc.add(compute_seconds(hour, get_number("minute")), get_number("second")), offset)
    return pc.round(pc.multiply(seconds, SECOND)).cast(pa.int64()).cast(pa.duration("us"))


def _parse_date(text: str, order: str) -> date | None:
    words = " ".join(re.findall(r"\w+", text)).lower().replace("sept ", "sep ")  # the British abbreviation
    for date_format in _UNAMBIGUOUS_FORMATS + _FORMATS_BY_ORDER[order]:
        with suppress(ValueError):
            return datetime.strptime(words, date_format).date()
    return None


def _parse_rare_time(text: str) -> datetime | None:
    from dateutil import parser

    def get_offset(zone: str | None, offset: int | None) -> int:
        return ZONE_OFFSETS[zone or ""] * 3600 if offset is None else offset

    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", " ", text)  # dateutil reads GMT+1 as UTC-1, like POSIX
    with suppress(ValueError, KeyError, ArithmeticError):
        # dateutil fills missing parts from `default`, so two different defaults reveal an incomplete date.
        first, second = (parser.parse(text, default=datetime(n, n, n), tzinfos=get_offset) for n in (1, 3))
        if first == second:
            return first.astimezone(UTC).replace(tzinfo=None)
    return None
