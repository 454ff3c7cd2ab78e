"""The `sql` connector, on a real server and real files."""

import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import pytest
from pydantic import ValidationError

from connectors.errors import SourceError, TemporaryError
from connectors.sql.settings import SqlSource
from tests.connectors.helpers import list_rows, read_batch
from tests.postgres import PASSWORD, USER

SCHEMA = [
    "CREATE TABLE events (customer_id INTEGER, sku TEXT, event_type TEXT, order_id INTEGER, created_at TIMESTAMP)",
    """INSERT INTO events VALUES (1, 'mug', 'view', NULL, '2024-05-01 10:00:00'),
        (1, 'mug', 'purchase', 7, '2024-05-01 11:00:00'), (NULL, 'cup', 'purchase', 8, '2024-05-02 10:00:00')""",
    "CREATE TABLE products (sku TEXT, name TEXT, price NUMERIC(8, 3), stock INTEGER)",
    "INSERT INTO products VALUES ('mug', 'Blue mug', 1.234, 0), ('cup', 'Red cup', 20, 5)",
]


@pytest.fixture(params=["postgresql", "sqlite", "duckdb"])
def shop_database(request, tmp_path, monkeypatch):
    """Create SCHEMA in each engine, and put its URL in SHOP_DB."""
    if request.param == "postgresql":
        database = request.getfixturevalue("postgres")
        for statement in SCHEMA:
            database.run_query(statement)
        monkeypatch.setenv("SHOP_DB", database.url)
    else:
        engine = {"sqlite": sqlite3, "duckdb": duckdb}[request.param]
        with closing(engine.connect(tmp_path / "my shop#1.db")) as connection:
            for statement in SCHEMA:
                connection.execute(statement)
            connection.commit()
        monkeypatch.setenv("SHOP_DB", f"{request.param}:///my shop#1.db")


@pytest.fixture
def read_query(tmp_path):
    def read_query(query, **options):
        settings = {"url_env": "SHOP_DB", "query": query, **options}
        return read_batch(SqlSource.model_validate(settings, context={"directory": tmp_path}).create_connector())

    return read_query


def test_events_baskets_and_attributes_are_read(shop_database, read_query):
    batch = read_query(
        "SELECT * FROM events; -- all of them",
        items_query="SELECT * FROM products -- in stock or not",
        event="event_type",
        weights={"view": 1, "purchase": 5},
        basket="order_id",
    )
    assert list_rows(batch.interactions) == [
        ("1", "mug", 1, datetime(2024, 5, 1, 10)),
        ("1", "mug", 5, datetime(2024, 5, 1, 11)),
    ]
    assert batch.skipped == {"blank user": 1}
    assert list_rows(batch.baskets, "basket_id", "item_id") == [("7", "mug"), ("8", "cup")]
    assert list_rows(batch.items, "item_id", "title") == [("mug", "Blue mug"), ("cup", "Red cup")]
    assert list_rows(batch.item_attributes, "item_id", "price", "stock") == [("mug", 1.234, 0), ("cup", 20, 5)]


def test_the_content_hash_depends_on_the_rows_and_not_on_their_order(shop_database, read_query):
    queries = [
        "SELECT customer_id, sku FROM events ORDER BY sku DESC",
        "SELECT customer_id, sku FROM events ORDER BY sku",
        "SELECT DISTINCT customer_id, sku FROM events",
        "SELECT customer_id, CASE event_type WHEN 'view' THEN 'cup' ELSE 'mug' END AS sku FROM events",
    ]
    hashes = [read_query(query).content_hash for query in queries]
    hashes.append(read_query(queries[0], items_query="SELECT sku, name FROM products").content_hash)
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 4


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events RETURNING customer_id, sku",
        "SELECT 1; DELETE FROM events",
        "DROP TABLE events",
        "ATTACH 'created.db' AS other",
        "VACUUM INTO 'created.db'",
    ],
)
def test_a_statement_that_writes_is_rejected(shop_database, read_query, tmp_path, monkeypatch, statement):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SourceError):
        read_query(statement)
    assert len(read_query("SELECT customer_id, sku FROM events").interactions) == 2
    assert not (tmp_path / "created.db").exists()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT colour FROM events", "The database in SHOP_DB returned an error: .*colour"),
        ("SELECT customer_id, sku FROM events WHERE 1 = 0", "The result of query has no rows"),
        ("SELECT customer_id, sku, 'many' AS quantity FROM events", "row 1: quantity 'many' is not a number"),
    ],
)
def test_an_error_names_its_cause(shop_database, read_query, query, message):
    with pytest.raises(SourceError, match=message):
        read_query(query)


def test_postgresql_types_are_converted(postgres, read_query, monkeypatch):
    monkeypatch.setenv("SHOP_DB", postgres.url.replace("postgresql", "postgresql+psycopg"))
    user_id, item_id = "c438bc8d-3564-45a0-9343-c6e407633323", "123456789012345678901"
    batch = read_query(
        f"""SELECT '{user_id}'::uuid AS user_id, {item_id}::numeric AS item_id, 4.500 AS rating, created_at,
            '10.0.0.1'::inet AS address, interval '1 day' AS duration
        FROM unnest(ARRAY['2024-05-01 12:00+02', 'infinity', '-infinity']::timestamptz[]) AS created_at""",
        items_query=f"""SELECT {item_id} AS item_id, ARRAY['a', 'b'] AS tags, true AS is_active, '{{}}'::jsonb AS data,
            '10.0.0.1'::inet AS address, interval '1 day' AS duration, date '2024-05-01' AS added_on,
            decode('00ff', 'hex') AS digest""",
    )
    assert list_rows(batch.interactions) == [
        (user_id, item_id, 4.5, time) for time in (datetime(2024, 5, 1, 10), None, None)
    ]
    assert list_rows(batch.items, "item_id", "tags") == [(item_id, ["a", "b"])]
    assert list_rows(batch.item_attributes, "is_active", "added_on", "digest") == [(True, datetime(2024, 5, 1), "00ff")]
    with pytest.raises(SourceError, match=r"price::numeric"):
        read_query("SELECT 1 AS user_id, 2 AS item_id, 3::money AS price")


def test_sqlite_columns_may_change_type_in_any_row(read_query, tmp_path, monkeypatch):
    monkeypatch.setattr("connectors.sql.sqlite_file.BATCH_ROW_COUNT", 2)
    monkeypatch.setenv("SHOP_DB", f"sqlite://{tmp_path}/shop.db")
    rows = [(1, 2**60 + 1, None), (2, 7, None), ("ann", 7, 4), (3.0, "x", 5), (b"\xff\x01", 7.5, 3.5)]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection, connection:
        connection.execute("CREATE TABLE ratings (user, item, rating)")
        connection.executemany("INSERT INTO ratings VALUES (?, ?, ?)", rows)
    assert list_rows(read_query("SELECT * FROM ratings").interactions, "user_id", "item_id", "value") == [
        ("1", str(2**60 + 1), None),
        ("2", "7", None),
        ("ann", "7", 4),
        ("3", "x", 5),
        ("ff01", "7.5", 3.5),
    ]


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        (PASSWORD, f"{PASSWORD}x", "authentication failed"),
        (PASSWORD, f"{PASSWORD}%zz", "the URL is malformed"),
        ("?", "_missing?", "does not exist"),
        ("postgresql://", "mysql://", "must hold a URL that starts with postgresql://"),
        ("postgresql://", "sqlite:///", "The database file in SHOP_DB does not exist"),
    ],
)
def test_a_connection_error_holds_no_part_of_the_url(postgres, read_query, monkeypatch, old_text, new_text, message):
    monkeypatch.setenv("SHOP_DB", f"{postgres.url}?sslmode=prefer".replace(old_text, new_text))
    with pytest.raises(SourceError, match=message) as raised:
        read_query("SELECT 1")
    assert raised.value.__context__ is None
    assert not [part for part in (PASSWORD, USER, "127.0.0.1", "_missing") if part in str(raised.value)]


def test_a_locked_sqlite_file_is_a_temporary_error(read_query, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB", f"sqlite:///{tmp_path}/shop.db")
    monkeypatch.setattr("connectors.sql.sqlite_file.LOCK_TIMEOUT_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript("CREATE TABLE events (user, item); BEGIN EXCLUSIVE")
        with pytest.raises(TemporaryError, match="database is locked"):
            read_query("SELECT * FROM events")


def test_the_url_must_come_from_the_environment(read_query, monkeypatch):
    monkeypatch.delenv("SHOP_DB", raising=False)
    with pytest.raises(SourceError, match="SHOP_DB is not set"):
        read_query("SELECT 1")
    with pytest.raises(ValidationError, match="the name of an environment variable"):
        read_query("SELECT 1", url_env="sqlite:///shop.db")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM Orders",
        "select extract(epoch from created_at), 1 is distinct from a, 'from b'\n-- from c\nfrom \"orders\" join d",
        "WITH recent AS (SELECT * FROM orders) SELECT * FROM recent",
        "SELECT * FROM (SELECT * FROM orders) AS recent",
    ],
)
def test_the_source_is_named_after_the_first_table_that_it_reads(query):
    assert SqlSource(url_env="SHOP_DB", query=query).name == "sql SHOP_DB orders"
