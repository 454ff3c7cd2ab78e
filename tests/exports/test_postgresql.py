import random
import secrets

import pytest
from adbc_driver_postgresql import dbapi

from connectors.errors import TastebudError, TemporaryError
from tests.exports.destinations import URL_VARIABLE, create_tables
from tests.exports.test_types import VALUES
from tests.postgres import PASSWORD, USER

pytestmark = pytest.mark.parametrize("destination", ["postgresql"], indirect=True)


def test_grants_survive_and_a_role_needs_only_its_own_schema(source, destination, monkeypatch):
    writer, reader = (f"{role}_{secrets.token_hex(4)}" for role in ("writer", "reader"))
    destination.run_query(f"CREATE ROLE {writer} LOGIN PASSWORD '{PASSWORD}'")
    destination.run_query(f"CREATE ROLE {reader}")
    destination.run_query(f"CREATE SCHEMA results AUTHORIZATION {writer}")
    url = destination.url.replace(USER, writer)
    monkeypatch.setenv(URL_VARIABLE, url)
    with pytest.raises(TastebudError, match="permission denied for schema public"):
        destination.export_tables(source, 1)

    monkeypatch.setenv(URL_VARIABLE, f"{url}?options=-csearch_path%3Dresults")
    destination.export_tables(source, 1)
    destination.run_query(f"GRANT SELECT ON results.recommendations TO {reader}")
    destination.export_tables(source, 2)
    assert destination.run_query(f"SELECT has_table_privilege('{reader}', 'results.recommendations', 'SELECT')")[0][0]


def test_an_open_transaction_keeps_its_snapshot_and_blocks_nothing(source, destination):
    destination.export_tables(source, 1)
    with dbapi.connect(destination.url) as connection, connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        assert cursor.execute("SELECT count(*), max(version) FROM recommendations").fetchall() == [(100, 1)]
        create_tables(source, version=2)
        destination.export_tables(source, 2)
        assert cursor.execute("SELECT count(*), max(version) FROM bought_together").fetchall() == [(100, 1)]
    assert destination.read_state() == (200, 2, 2)


def test_a_locked_table_is_a_temporary_error(source, destination, monkeypatch):
    destination.export_tables(source, 1)
    monkeypatch.setattr("pipelines.exports.postgresql.LOCK_TIMEOUT_SECONDS", 0.1)
    with dbapi.connect(destination.url) as connection, connection.cursor() as cursor:
        cursor.execute("LOCK TABLE bought_together")
        with pytest.raises(TemporaryError, match="lock timeout"):
            destination.export_tables(source, 2)


def test_a_view_on_every_type_survives(source, destination):
    """A type that is not spelled as the server spells it would be dropped and added again."""
    columns = ", ".join(f"{value} AS c{index}" for index, value in enumerate([*VALUES, "now()"]))
    source.execute(f"CREATE TABLE typed AS SELECT {columns}")
    destination.export_tables(source, 1, tables=["typed"])
    destination.run_query("CREATE VIEW every_column AS SELECT * FROM typed")
    source.execute("ALTER TABLE typed DROP COLUMN c0")
    destination.export_tables(source, 2, tables=["typed"])
    assert destination.run_query("SELECT c0, c1 FROM every_column") == [(None, 7)]


def test_a_long_id_is_indexed_and_a_long_name_is_rejected(source, destination):
    item_id = random.Random(0).randbytes(5_000).hex()
    source.execute("INSERT INTO bought_together VALUES (?, 1, 1)", [item_id])
    destination.export_tables(source, 1)
    assert destination.run_query(f"SELECT rank FROM bought_together WHERE item_id = '{item_id}'") == [(1,)]
    with pytest.raises(TastebudError, match="exceeds PostgreSQL's 63 bytes"):
        destination.export_tables(source, 1, prefix="p" * 50)
