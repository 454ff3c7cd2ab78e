"""Follows docs/shop.md on a real shop's orders: its SQL, config and commands are read from the page."""

import re
import shlex

import duckdb
import pytest
from adbc_driver_postgresql import dbapi

from tests.conftest import REPOSITORY
from tests.postgres import PASSWORD
from tests.webhook import Webhook

PAGE = (REPOSITORY / "docs/shop.md").read_text(encoding="utf-8")
TABLE_QUERIES = {
    "order_lines": """
        SELECT InvoiceNo AS order_id, CustomerID::DOUBLE::INTEGER AS customer_id, StockCode AS sku,
            Quantity::INTEGER AS quantity, InvoiceDate::TIMESTAMP AS ordered_at
        FROM orders
    """,
    # The data has no stock levels. Postage and fees get none, nor do products whose code ends in 3.
    "products": """
        SELECT StockCode AS sku, mode(Description) AS name, median(UnitPrice::DOUBLE)::DECIMAL(9, 2) AS price,
            if(StockCode SIMILAR TO '[0-9]{5}.*' AND NOT suffix(StockCode, '3'), 10, 0) AS stock
        FROM orders GROUP BY StockCode
    """,
}
OUT_OF_STOCK_COUNT = """
SELECT count(*) FROM products WHERE stock = 0 AND sku IN (
    SELECT item_id FROM tastebud_recommendations UNION SELECT other_item_id FROM tastebud_bought_together
)
"""
LIST_LENGTHS = "SELECT DISTINCT count(*) FROM tastebud_recommendations GROUP BY user_id"


def list_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def run_documented_command(project, name):
    [line] = [line for block in list_code_blocks("sh") for line in block.splitlines() if f"tastebud {name}" in line]
    return project.run_command(*shlex.split(line)[1:])


def read_recommendations(database, user_id):
    query = f"SELECT item_id FROM tastebud_recommendations WHERE user_id = '{user_id}' ORDER BY rank"
    return [item_id for (item_id,) in database.run_query(query)]


@pytest.fixture
def shop_database(postgres, real_data, monkeypatch):
    with duckdb.connect() as source, dbapi.connect(postgres.url) as connection, connection.cursor() as cursor:
        source.read_parquet(str(real_data / "benchmarks/online-retail.orders.parquet")).create_view("orders")
        for statement in list_code_blocks("sql")[0].splitlines():
            cursor.execute(statement)
        for table, query in TABLE_QUERIES.items():
            cursor.adbc_ingest(table, source.sql(query).to_arrow_table(), mode="append")
        connection.commit()
    monkeypatch.setenv("SHOP_DB", postgres.url)
    return postgres


@pytest.fixture
def alerts(monkeypatch):
    with Webhook() as webhook:
        monkeypatch.setenv("SHOP_ALERTS", webhook.url)
        yield webhook.messages


def test_the_page_takes_a_shop_from_orders_to_recommendations(project, shop_database, alerts):
    project.config.write_text(*list_code_blocks("toml"))
    run_documented_command(project, "run")
    assert run_documented_command(project, "recommend").stdout
    queries = [query.strip() for query in list_code_blocks("sql")[1:]]
    assert [len(shop_database.run_query(query)) for query in queries] == [5, 5, 5]
    assert shop_database.run_query(OUT_OF_STOCK_COUNT) == [(0,)]
    assert shop_database.run_query(LIST_LENGTHS) == [(20,)]
    assert "NDCG" in run_documented_command(project, "evaluate").stdout.upper()

    # The order table loses most of its rows, and is then restored while a recommended product sells out.
    before = read_recommendations(shop_database, 12347)
    shop_database.run_query("CREATE TABLE backup AS SELECT * FROM order_lines WHERE ordered_at < '2011-11-01'")
    shop_database.run_query("DELETE FROM order_lines WHERE ordered_at < '2011-11-01'")
    project.run_command("run", exit_code=1)
    assert read_recommendations(shop_database, 12347) == before
    shop_database.run_query("INSERT INTO order_lines SELECT * FROM backup")
    shop_database.run_query(f"UPDATE products SET stock = 0 WHERE sku = '{before[0]}'")
    run_documented_command(project, "run")
    assert shop_database.run_query(OUT_OF_STOCK_COUNT) == [(0,)]
    assert [alert["title"] for alert in alerts] == ["tastebud: shop failed", "tastebud: shop recovered"]
    assert PASSWORD not in str(alerts)

    top_item_id = read_recommendations(shop_database, 12347)[0]
    assert read_recommendations(shop_database, 12348)
    project.run_command("dismiss", "shop", 12347, top_item_id)
    run_documented_command(project, "dismiss")
    run_documented_command(project, "forget")
    assert {"23498", top_item_id}.isdisjoint(read_recommendations(shop_database, 12347))
    assert not read_recommendations(shop_database, 12348)
    assert "SHOP_DB" in run_documented_command(project, "status").stdout
