"""The `sql` source from end to end, on a real PostgreSQL server and a SQLite file."""

import sqlite3
from contextlib import closing

import pytest

from tests.postgres import PASSWORD

QUERY = "SELECT customer_id, sku, quantity FROM orders"


@pytest.fixture
def shop(project, postgres, monkeypatch):
    """A project that has published the table `orders` once."""
    monkeypatch.setenv("SHOP_DB", postgres.url)
    postgres.run_query(
        "CREATE TABLE orders AS SELECT id, id % 7 AS customer_id, id % 11 AS sku, 1 AS quantity "
        "FROM generate_series(1, 40) AS id"
    )
    project.run_command("add", "data", "sql", "--url-env", "SHOP_DB", "--query", QUERY)
    project.update_config(model="item_knn")
    assert "40 interactions" in project.run_command("run").output
    return project


def test_only_a_changed_result_is_published(shop, postgres):
    rows = postgres.run_query(QUERY)
    postgres.run_query("UPDATE orders SET quantity = quantity WHERE id < 9")  # moves these rows to the end
    assert postgres.run_query(QUERY) != rows
    assert "nothing new" in shop.run_command("run").output
    postgres.run_query("UPDATE orders SET quantity = 3 WHERE id = 1")
    shop.run_command("run")
    assert shop.run_query("SELECT user_id, item_id, value FROM interactions WHERE value > 1") == [("1", "1", 3)]


def test_adding_an_edited_query_updates_the_source(shop):
    shop.run_command("add", "data", "sql", "--url-env", "SHOP_DB", "--query", f"{QUERY} WHERE id > 2")
    shop.run_command("run")
    assert shop.run_query("SELECT count(*), max(value) FROM interactions") == [(38, 1)]


def test_a_server_that_is_down_loses_nothing_and_reveals_no_url(shop, postgres_server):
    tables = shop.read_tables()
    postgres_server.stop()
    try:
        output = (
            shop.run_command("run", "--verbose", exit_code=1).output + shop.run_command("status", exit_code=1).output
        )
        shop.update_config(top_n=30)
        output += shop.run_command("run", exit_code=3).output
    finally:
        postgres_server.start()
    assert "Cannot connect to the database in SHOP_DB: the connection was refused" in output
    assert shop.read_tables() == tables
    assert "nothing new" in shop.run_command("run").output
    contents = [output.encode(), *(path.read_bytes() for path in shop.directory.rglob("*") if path.is_file())]
    assert not [content for content in contents if PASSWORD.encode() in content or b"127.0.0.1" in content]


def test_add_rejects_a_bad_query_and_does_not_echo_a_url(project, postgres, monkeypatch):
    monkeypatch.setenv("SHOP_DB", postgres.url)
    add = ["add", "data", "sql", "--query", QUERY, "--url-env"]
    assert 'relation "orders" does not exist' in project.run_command(*add, "SHOP_DB", exit_code=1).output
    assert PASSWORD not in project.run_command(*add, postgres.url, exit_code=1).output
    assert not project.config.exists()


def test_a_private_database_file_gives_a_private_dataset(project, monkeypatch):
    monkeypatch.setenv("SHOP_DB", "sqlite:///shop.db")
    with closing(sqlite3.connect(project.directory / "shop.db")) as connection:
        connection.execute("CREATE TABLE orders AS SELECT 1 AS customer_id, 'mug' AS sku, 2 AS quantity")
    (project.directory / "shop.db").chmod(0o600)
    project.update_config({"type": "sql", "url_env": "SHOP_DB", "query": QUERY}, model="popular")
    project.run_command("run")
    assert project.file.stat().st_mode & 0o777 == 0o600
