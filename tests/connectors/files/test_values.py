"""Numbers and times, however they are written."""

from datetime import datetime

import pyarrow as pa
import pytest

from connectors.readers.times import create_time_field

EXPECTED_TIME = datetime(2024, 1, 31, 13, 5)


def format_column(name, cells, delimiter=","):
    lines = [["user", "item", name], *(["a", "b", f'"{cell}"'] for cell in cells)]
    return "\n".join(map(delimiter.join, lines))


@pytest.mark.parametrize(
    ("cells", "delimiter", "decimal", "expected"),
    [
        (["1.234", "1e3", "+.5", "-2"], ",", None, [1.234, 1000, 0.5, -2]),
        (["1,234", "3,5"], ";", None, [1.234, 3.5]),
        (["1.234", "3,5"], ";", None, [1234, 3.5]),
        (["1.234", "0.125"], "\t", None, [1.234, 0.125]),
        (["1,234", "1,234,567"], ",", None, [1234, 1234567]),
        (["1.234,5"], ";", None, [1234.5]),
        (["1 234", "1\N{NO-BREAK SPACE}234", "1'234", "\N{MINUS SIGN}1"], ";", None, [1234, 1234, 1234, -1]),
        (["1,234"], ",", "point", [1234]),
        (["1.234"], ",", "comma", [1234]),
        (["1.234"], ";", "point", [1.234]),
    ],
)
def test_numbers(tables, cells, delimiter, decimal, expected):
    assert [row[2] for row in tables.read_rows(format_column("plays", cells, delimiter), decimal=decimal)] == expected


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_an_ambiguous_number_asks(tables, cell, delimiter):
    assert tables.get_error(format_column("plays", ["12", cell], delimiter)) == (
        f"data.csv, line 3: plays '{cell}' could have thousands or decimals. "
        "Pass --decimal point or --decimal comma (`decimal` in the config)."
    )


def test_mixed_decimal_marks_are_rejected(tables):
    assert "line 4: rating '2,5' has another decimal mark" in tables.get_error(
        format_column("rating", ["1.5", "3.5", "2,5"])
    )


@pytest.mark.parametrize(
    "cell",
    [
        *["1706706300", "1706706300000", "1706706300000000", "1706706300000000000", "1706706300.0"],
        *["1.7067063e+09", "1.706706300000000000e+09", "1.7067063E9", "1,7067063E+12"],
        *["1,706,706,300", "45322.545138889", "45322,545138889", "202401311305", "20240131130500"],
        *[
            "2024-01-31 13:05",
            "2024-01-31T13:05:00Z",
            "2024-01-31T14:05:00+01:00",
            "2024-01-31 08:05:00 -0500",
        ],
        *["2024-01-31T13:05:00.000000001Z", "2024-01-31 13:05:00 UTC", "2024/01/31 13:05"],
        *["1/31/2024 13:05", "31/1/24 13:05", "1/31/2024 1:05:00 PM", "31.01.2024 13:05", "31-Jan-24 13:05"],
        *["31 Jan 2024, 13:05", "January 31, 2024 1:05pm", "Wed, 31 Jan 2024 18:35:00 +0530"],
        *["2024-01-31 13:05:00 +0000 UTC", "2024-01-31 14:05:00 +0100 CET", "2024-01-31 14:05 GMT+1"],
        *["31/1/2024 14:05 CET", "2024-01-31 08:05:00 EST", "2024-01-31 10:05 UTC-3", "31/Jan/2024:16:05:00 +0300"],
        *["Wed Jan 31 13:05:00 +0000 2024", "Wed Jan 31 13:05:00 2024", "Wednesday, January 31, 2024 at 1:05 PM"],
        *["Wed Jan 31 2024 14:05:00 GMT+0100 (Central European Standard Time)", "20240131T130500Z"],
        *["31st January 2024 13:05", "January 31st, 2024 2:05 PM GMT+1", "2:05 PM CET, 31 Jan 2024"],
    ],
)
def test_times(tables, cell):
    assert [row[3] for row in tables.read_rows(format_column("time", [cell, ""]))] == [EXPECTED_TIME, None]


@pytest.mark.parametrize(
    ("cells", "date_order", "expected"),
    [
        (["45322", "45323"], None, [datetime(2024, 1, 31), datetime(2024, 2, 1)]),
        (["20240131"], None, [datetime(2024, 1, 31)]),
        (["01.02.2024"], None, [datetime(2024, 2, 1)]),
        (["01/02/2024", "13/02/2024"], None, [datetime(2024, 2, 1), datetime(2024, 2, 13)]),
        (["01/02/2024", "02/13/2024"], None, [datetime(2024, 1, 2), datetime(2024, 2, 13)]),
        (["01/02/2024"], "dmy", [datetime(2024, 2, 1)]),
        (["01/02/2024 12:30 AM"], "mdy", [datetime(2024, 1, 2, 0, 30)]),
        (
            ["1706706300", "1706706300000", "2024-01-31T13:05Z", "NULL"],
            None,
            [EXPECTED_TIME, EXPECTED_TIME, EXPECTED_TIME, None],
        ),
        (["1706706300", "1.5e+09"], None, [EXPECTED_TIME, datetime(2017, 7, 14, 2, 40)]),
        (["3 Sept 2024", "0000-00-00 00:00:00"], None, [datetime(2024, 9, 3), None]),
        (["", ""], None, [None, None]),
    ],
)
def test_one_format_applies_to_the_whole_column(tables, cells, date_order, expected):
    assert [row[3] for row in tables.read_rows(format_column("date", cells), date_order=date_order)] == expected


def test_an_ambiguous_date_asks(tables):
    assert tables.get_error(format_column("date", ["01/01/2024", "01/02/2024"])) == (
        "data.csv, line 3: date '01/02/2024' could have the day or the month first. "
        "Pass --date-order dmy or --date-order mdy (`date_order` in the config)."
    )


@pytest.mark.parametrize(
    "cell", ["soon", "January 2024", "10:30", "1/31/2024", "31/1/2024 25:00", "31/1/2024 13:05 IST", "9" * 30, "1e99"]
)
def test_unreadable_times_are_rejected(tables, cell):
    assert f"line 4: time '{cell}' is not a date" in tables.get_error(
        format_column("time", ["13/1/2024", "14/1/2024", cell])
    )


@pytest.mark.parametrize("cell", ["1.70671E+12", "1,71E+09", "2E+09"])
def test_a_time_that_a_spreadsheet_has_rounded_is_rejected(tables, cell):
    assert f"line 3: time '{cell}' has been rounded" in tables.get_error(format_column("time", ["1706706300", cell]))


def test_epoch_seconds_in_a_read_only_buffer():
    seconds = pa.Array.from_buffers(
        pa.int64(), 1, [None, pa.py_buffer(pa.array([1_706_706_300]).buffers()[1].to_pybytes())]
    )
    times = create_time_field("time", None).parse(pa.chunked_array([seconds]))
    assert times.to_pylist() == [datetime(2024, 1, 31, 13, 5)]


@pytest.mark.parametrize("text", ["31/01/2024 1:05 p.m.", "2024-01-31T14:05:00+01:00[Europe/Paris]"])
def test_a_dotted_meridiem_and_a_bracketed_zone(tables, text):
    assert tables.read_rows(f"user,item,time\nann,X,{text}\n")[0][3] == datetime(2024, 1, 31, 13, 5)
