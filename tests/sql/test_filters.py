"""The filter grammar, on a catalogue with one attribute of each type."""

import operator
from datetime import datetime
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.project import Project

PRODUCTS = {
    "item": ["a", "b", "c", "d"],
    "price": [9.5, 20, -1, None],
    "Category": ["Toys", "Home & Garden", "it's", None],
    "in stock": [True, False, True, None],
    "added": [datetime(2024, 1, 31), datetime(2024, 1, 31, 18), datetime(2023, 5, 1), None],
}
OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    pq.write_table(pa.table(PRODUCTS), project.config.with_name("products.parquet"))
    source = project.write_rows([("ann", "a", 5), ("bob", "a", 4), ("bob", "b", 4)])
    project.update_config(source | {"items": "products.parquet"}, model="item_knn")
    project.run_command("run")
    return project


def filter_items(shop, filters):
    query = "SELECT item_id FROM internal.filter_items(?) JOIN internal.items USING (item_key) ORDER BY item_id"
    return "".join(item_id for (item_id,) in shop.run_query(query, filters))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (None, "abcd"),
        ([], "abcd"),
        ([" PRICE >= 9.50 "], "ab"),
        (["price>100"], ""),
        (["price!=20"], "acd"),
        (["category=toys"], "a"),
        (["category='Home & Garden'"], "b"),
        (["category=it's"], "c"),
        (["category=x' OR '1'='1"], ""),
        (["category!=Toys", "price>0"], "b"),
        (["in stock=true"], "ac"),
        (["in stock!=false"], "acd"),
        (["added>2024-01-31"], "b"),
        (["added=2024-01-31T20:00:00+02:00"], "b"),
    ],
    ids=str,
)
def test_filters_select_items(shop, filters, expected):
    assert filter_items(shop, filters) == expected


def test_random_conjunctions_agree_with_python(shop):
    random = Random(0)
    for _ in range(25):
        conditions = [(random.choice(list(OPERATORS)), random.choice([-1, 0, 9.5, 20])) for _ in range(2)]
        expected = [
            item_id
            for item_id, price in zip(PRODUCTS["item"], PRODUCTS["price"], strict=True)
            if price is not None and all(OPERATORS[symbol](price, bound) for symbol, bound in conditions)
        ]
        assert filter_items(shop, [f"price{symbol}{bound}" for symbol, bound in conditions]) == "".join(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colour=red", "no attribute colour. Attributes: .*price \\(number\\)"),
        ("price>cheap", "price takes a number"),
        ("price>nan", "price takes a number"),
        ("in stock=maybe", "takes true or false"),
        ("added>31/01/2024", "added takes a date"),
        *((text, "expected NAME OP VALUE") for text in ("price", "price==1", "price<>1", "price>", ">1", "")),
    ],
)
def test_invalid_filter_is_an_error_in_sql_and_in_the_command(shop, text, message):
    with pytest.raises(duckdb.InvalidInputException, match=message) as raised:
        filter_items(shop, ["price>0", text])
    stderr = shop.run_command("recommend", "data", "ann", "--filter", text, exit_code=1).stderr
    assert stderr.removeprefix("Error: ").strip() in str(raised.value)


def test_command_filters_before_ranking(shop):
    for subject in (["ann"], ["--like", "a"], ["unknown"]):
        rows = shop.read_json("recommend", "data", *subject, "-n", 1, "--filter", "price<10", "--filter", "price<0")
        assert [(row["rank"], row["item_id"]) for row in rows] == [(1, "c")]


@pytest.mark.parametrize(
    ("text", "message"), [("price>100", "no available item with price>100"), ("price=9.5", "already has")]
)
def test_empty_list_names_the_cause(shop, text, message):
    assert message in shop.run_command("recommend", "data", "ann", "--filter", text).stderr
