"""Each variant of a file gives the rows of the clean file, and a malformed one gives an error with its line."""

import gzip
import json
import unicodedata
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from connectors.errors import SourceError
from connectors.text import decode_text
from tests.connectors.files.helpers import create_parquet, create_workbook, create_zip

CLEAN = "user,item,rating,time\n007,Amélie,3.5,1706706300\nZoë,Heat,4,1706706360\n"
EXPECTED = [
    ("007", "Amélie", 3.5, datetime(2024, 1, 31, 13, 5)),
    ("Zoë", "Heat", 4, datetime(2024, 1, 31, 13, 6)),
]
RECORDS = [dict(zip(("user", "item", "rating", "time"), row, strict=True)) for row in EXPECTED]
JSON_LINES = "".join(json.dumps(record, default=str, ensure_ascii=False) + "\n" for record in RECORDS)
MANY_ROWS = "user,item,rating,time\n" + "".join(f"{n % 997},{n % 89},3,{10**9 + n}\n" for n in range(499_999))


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "quoted tabs": "".join('"' + line.replace(",", '"\t"') + '"\n' for line in CLEAN.splitlines()),
    "padded": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": '\n"Films, 2024"\nExported,today\n,,,\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n,\n , , , \n"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "note over lines": CLEAN.replace("time", "time,note").replace("0\n", '0,"a,\n""b"""\n'),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "json lines": JSON_LINES,
    "json lines, saved on Windows": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "json lines, gzipped": gzip.compress(JSON_LINES.encode()),
    "spaces": CLEAN.replace(",", " "),
    "aligned spaces": " " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "double colons": CLEAN.replace(",", "::"),
    "nfd": unicodedata.normalize("NFD", CLEAN),
    "concatenated files": CLEAN.replace("\nZ", "\n\ufeffuser,item,rating,time\nZ"),
    "backslash escapes": CLEAN.replace("time", "time,note").replace("0\n", '0,"a \\"b\\", c\\\\"\n'),
    "zip": create_zip({"a/data.csv": CLEAN, "README.txt": "", "__MACOSX/a/._data.csv": ""}),
    "json array": json.dumps(RECORDS, default=str, indent=2),
    "json array, utf-16": json.dumps(RECORDS, default=str, ensure_ascii=False).encode("utf-16"),
    "json array in an object": json.dumps({"count": 2, "title": "Export", "data": RECORDS}, default=str),
    "json pages": json.dumps([{"page": 1, "data": [record]} for record in RECORDS], default=str),
    "xlsx": create_workbook(
        Notes=[["Exported by", "ann"]],
        Data=[["Ratings"], [], list(RECORDS[0]), *([*row[:3], str(row[3])] for row in EXPECTED)],
    ),
    "parquet": create_parquet(pa.Table.from_pylist(RECORDS)),
    "parquet, gzipped": gzip.compress(create_parquet(pa.Table.from_pylist(RECORDS))),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_rows(tables, variant):
    assert tables.read_rows(VARIANTS[variant], name='it\'s [a] "file" *?.dat') == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_types_and_encoding_may_change_on_row_500_000(tables, encoding):
    interactions = tables.read_batch((MANY_ROWS + 'Zoë,007,"3,5",31.01.2024\n').encode(encoding)).interactions
    assert len(interactions) == 500_000
    assert list(interactions[-1:].to_pylist()[0].values()) == ["Zoë", "007", 3.5, datetime(2024, 1, 31)]
    assert interactions["occurred_at"][0].as_py() == datetime(2001, 9, 9, 1, 46, 40)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(encoding):
    assert decode_text("59 ℃ 😊".encode(encoding), "a") == "59 ℃ 😊"


def test_mixed_encodings_are_rejected():
    with pytest.raises(SourceError, match="a, line 2: this is not plain UTF-8"):
        decode_text("é\n".encode() + "é".encode("cp1252"), "a")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,b", "expected 5 fields but found 2 in 'a,b'."),
        ("a,b,1,,,x", "expected 5 fields but found 6 in 'a,b,1,,,x'."),
        ("a,b,many,,", "plays 'many' is not a number."),
        ("a,b,\x1b[2J,,", r"plays '\x1b[2J' is not a number."),
        ("a,b,1e999,,", "is beyond the limit"),
        ("a,b,1e30,,", "plays '1e+30' is beyond the limit of ±1e+15."),
        ("a,b\0,1,,", "NUL character"),
        ("a,b,1,2024-02-30,", "time '2024-02-30' is not a date"),
        ('a,b,1,,"open', "a quote is left open in 'a,b,1,,\"open'."),
        ('a,"b,1,,\nc,d",1,,', "runs over several lines. Is a quote left open?"),
        ("a,\udce9,1,,", "this is not plain UTF-8"),
    ],
)
def test_a_malformed_row_is_located(tables, row, message):
    content = f'Title\n\nuser,item,plays,time,note\né,b,1,,"two\nlines"\n,,,,\n\n{row}\nc,d,1,,\n'
    error = tables.get_error(content.encode(errors="surrogateescape"))
    assert error.startswith("data.csv, line 8: ")
    assert message in error


def test_a_bad_row_far_down_is_located(tables):
    assert tables.get_error(MANY_ROWS + "a,b,bad,1\n") == "data.csv, line 500001: rating 'bad' is not a number."


def test_an_unclosed_quote_cannot_consume_a_large_file(tables):
    assert "line 3: a quote is left open" in tables.get_error(MANY_ROWS.replace("\n1,1,3,", '\n1,1,3,"', 1))


def test_a_file_cut_within_quotes_is_rejected(tables):
    assert "line 3: a quote is left open" in tables.get_error('user,item\na,"Heat"\nb,"Toy St')


def test_quotes_in_an_unquoted_tab_file_are_text(tables):
    items = [row[1] for row in tables.read_rows('user\titem\na\t"Open\nb\tPlain\nc\t12"\n')]
    assert items == ['"Open', "Plain", '12"']


@pytest.mark.parametrize("content", [CLEAN, MANY_ROWS], ids=["small", "large"])
def test_a_truncated_gzip_is_rejected(tables, content):
    assert "data.csv is truncated or corrupt" in tables.get_error(gzip.compress(content.encode(), 1)[:-20])


def test_json_keys_may_change_type_late(tables):
    content = '{"user": 1, "item": 1.0, "rating": 3}\n' * 2000 + '{"user": "1.0", "item": 2, "rating": "3.5"}'
    assert tables.read_rows(content)[-2:] == [("1", "1", 3, None), ("1", "2", 3.5, None)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"user": "a"', "is not a JSON object"),
        ("[" * 100_000, "is not a JSON object"),
        ('{"user": {"name": "a"}, "item": 1}', "user holds an object"),
    ],
    ids=["cut", "deep", "object"],
)
def test_a_bad_json_line_is_located(tables, line, message):
    error = tables.get_error('{"user": "a", "item": 1}\n' * 1500 + f"\n{line}\n")
    assert error.startswith("data.csv, line 1502: ")
    assert message in error


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([1.0, 2.5, 12_345_678_901.0]), ["1", "2.5", "12345678901"]),
        (pa.array([2**63 - 1]), [str(2**63 - 1)]),
        (pa.array([" a", "a"], pa.large_string()), ["a", "a"]),
        (pa.DictionaryArray.from_arrays([1], ["unused", "a"]), ["a"]),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), [str(uuid.UUID(int=1))]),
        (pa.array(["1.0", "20.0"]), ["1", "20"]),
    ],
)
def test_typed_ids_become_text(tables, column, expected):
    assert [row[0] for row in tables.read_rows(create_parquet({"user": column, "item": column}))] == expected


@pytest.mark.parametrize(
    "time",
    [
        pa.array([date(2024, 1, 31)]),
        pa.array([datetime(2024, 1, 31, tzinfo=UTC)], pa.timestamp("ns", "Europe/Oslo")),
        pa.array([1706659200], pa.uint32()),
        pa.array([1706659200.0]),
        pa.array(["31 January 2024"]),
    ],
)
def test_typed_times_and_values(tables, time):
    content = create_parquet({"user": ["a"], "item": ["b"], "rating": [Decimal("3.50")], "time": time})
    assert tables.read_rows(content) == [("a", "b", 3.5, datetime(2024, 1, 31))]


@pytest.mark.parametrize(
    ("users", "message"),
    [
        ([1.0, 2.0**60], "is not exact as a float"),
        ([["a"], ["b"]], "user is of a type that cannot be used"),
    ],
)
def test_bad_parquet_ids(tables, users, message):
    assert message in tables.get_error(create_parquet({"user": users, "item": [1, 2]}))


def test_broken_parquet_is_rejected(tables):
    assert "Could not read data.csv" in tables.get_error(VARIANTS["parquet"][:-30])
    assert "has no rows" in tables.get_error(create_parquet(pa.Table.from_pylist(RECORDS)[:0]))
