"""Nested JSON, workbooks, zips and the wide layout."""

import json
from datetime import datetime

import pytest

from tests.connectors.files.helpers import create_parquet, create_workbook, create_zip, to_tuples

ORDERS = [
    {"id": 7, "customer": {"id": 1}, "created_at": "2024-01-31", "lines": [{"id": 3, "sku": "A"}, {"sku": "B"}]},
    {"id": 8, "customer": {"id": 2}, "created_at": "2024-02-01", "lines": []},
]
SHEET = [["user", "item", "rating", "date"], [501, 9780441013593, 3.5, 45322]]


@pytest.mark.parametrize(
    "content",
    [json.dumps(ORDERS), json.dumps({"count": 2, "orders": ORDERS}), "\n".join(map(json.dumps, ORDERS))],
    ids=["array", "wrapped", "lines"],
)
def test_order_lines_inherit_the_fields_of_their_order(tables, content):
    batch = tables.read_batch(content)
    assert to_tuples(batch.interactions) == [("1", sku, 1, datetime(2024, 1, 31)) for sku in "AB"]
    assert batch.skipped == {"blank item": 1}


@pytest.mark.parametrize("file_format", ["json", "jsonl", "parquet"])
def test_dotted_names_reach_nested_fields(tables, file_format):
    records = [{"who": {"login": "ann"}, "properties": {"product_id": 5, "review": {"stars": 4}}}] * 2
    content = {
        "json": json.dumps(records),
        "jsonl": "\n".join(map(json.dumps, records)),
        "parquet": create_parquet({key: [record[key] for record in records] for key in records[0]}),
    }[file_format]
    rows = tables.read_rows(content, user="who.login", value="properties.review.stars", kind="ratings")
    assert rows == [("ann", "5", 4, None)] * 2


def test_an_array_may_be_named_like_an_item_column(tables):
    content = json.dumps({"topartists": {"artist": [{"name": "Low", "playcount": "42"}], "@attr": {"user": "ann"}}})
    assert tables.read_rows(content) == [("ann", "Low", 42, None)]


def test_a_key_may_first_appear_after_the_sampled_lines(tables):
    content = '{"user": 1, "item": 1}\n' * 1500 + '{"user": 1, "item": 2, "Rating": 4, "createdAt": "2024-01-31"}\n'
    assert tables.read_rows(content)[-2:] == [("1", "1", None, None), ("1", "2", 4, datetime(2024, 1, 31))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "has no rows"),
        ('{"count": 0, "data": []}', "has no rows"),
        ('[{"user": 1, "item": 2},\n{"user"', "is not valid JSON: the file ends within an object at line 2"),
        ('[{"user": 1, "item": 2}, 3]', "record 2: this is not a JSON object"),
        ('[{"user": 1, "item": "a\\u0000"}]', "record 1: item 'a\\x00' has a NUL"),
        ("[" * 100_000, "nested deeper than the limit of 200 levels"),
        (json.dumps([{f"key{index}": 1} for index in range(20_001)]), "limit of 20,000 columns"),
        (create_zip({"a.csv": "", "b.csv": ""}), "holds 2 data files ('a.csv', 'b.csv')"),
        (create_zip({"a.zip": create_zip({"a.csv": ""})}), "within an archive"),
        (create_workbook("A1:XFD1048576", Data=SHEET), "limit of 50,000,000 cells"),
        (create_workbook(Data=[[], *SHEET, [], [1, 2, "good"]]), "sheet 'Data', row 5: rating 'good' is not a number"),
        (create_workbook(Data=SHEET, Copy=SHEET), "Pass --sheet NAME"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "Could not read the workbook"),
    ],
    ids=lambda value: "content" if len(value) > 60 or isinstance(value, bytes) else value,
)
def test_a_bad_container_is_rejected(tables, content, message):
    assert message in tables.get_error(content)


def test_sheets_are_concatenated_on_request(tables):
    rows = tables.read_rows(create_workbook(A=SHEET, B=SHEET, C=SHEET), sheets=["A", "C"])
    assert rows == [("501", "9780441013593", 3.5, datetime(2024, 1, 31))] * 2


def test_one_workbook_may_hold_both_tables(tables):
    workbook = create_workbook(Data=SHEET, Products=[["item", "name"], [9780441013593, "Dunes"]])
    assert tables.read_catalog(workbook, workbook).items["title"].to_pylist() == ["Dunes"]


@pytest.mark.parametrize(
    "content", ["name,X,Y\nann,5,\nbob,NA,2\n", ",X,Y\nann,5.0,\nbob,,2.0\n", "movie,ann,bob\nX,5,\nY,,2\n"]
)
def test_a_matrix_is_recognized_and_unpivoted(tables, content):
    assert "--wide" in tables.get_error(content)
    assert tables.read_rows(content, wide=True) == [("ann", "X", 5, None), ("bob", "Y", 2, None)]


def test_a_bad_cell_of_a_matrix_is_located(tables):
    assert "line 3, column 'Y': rating 'x'" in tables.get_error("user,X,Y\nann,5,\nbob,,x\n", wide=True)


@pytest.mark.parametrize(
    ("content", "settings", "value"),
    [
        ("Timestamp,Name,X,Y\n2024-01-31,ann,5,\n2024-01-31,bob,,5\n", {}, 5),
        ("user,X,Y\nann,5,?\nbob,-,5\n", {}, 5),
        ("user,X,Y\nann,5.0,0.0\nbob,0.0,5.0\n", {"unrated": [0]}, 5),
        ("user,X,Y\nann,5,0\nbob,0,5\n", {"kind": "counts"}, 5),
        ("user,X,Y\nann,1,0\nbob,0,1\n", {}, 1),
    ],
)
def test_the_placeholders_and_time_column_of_a_matrix_give_no_rows(tables, content, settings, value):
    assert "--wide" in tables.get_error(content)
    assert tables.read_rows(content, wide=True, **settings) == [("ann", "X", value, None), ("bob", "Y", value, None)]


def test_a_marker_beside_blank_cells_means_seen_but_unrated(tables):
    rows = tables.read_rows("user,X,Y\nann,5,\nbob,-1,4\n", wide=True, unrated=[-1])
    assert rows == [("ann", "X", 5, None), ("bob", "X", None, None), ("bob", "Y", 4, None)]


def test_json_objects_keyed_by_user_are_not_taken_for_a_matrix(tables):
    assert "--wide" not in tables.get_error(json.dumps({"ann": {"X": 4, "Y": 2}, "bob": {"X": 3}}))
