"""A format 1 project migrates even with a user's own objects under the new names, and keeps no secret."""

import json

import duckdb
import pytest

from pipelines.common.files import get_mode
from tests.warehouse.format_1.conftest import extract_project

FEED_KEY = "0a1b2c3d4e5f60718293a4b5c6d7e8f901234567"


def extract_and_modify(directory, sql):
    project = extract_project(directory)
    project.execute_as_client(sql, dataset="shop")
    return project


def test_indexes_and_a_table_with_a_new_public_name_do_not_block_the_migration(tmp_path):
    project = extract_and_modify(
        tmp_path,
        "CREATE TABLE dismissals AS SELECT 7 AS mine; CREATE INDEX by_user ON internal.interactions (user_key);"
        "CREATE INDEX by_run ON runs (run_id)",
    )
    assert "your table is now own_dismissals" in project.run_command("run", "shop").stderr
    assert project.run_query("FROM own_dismissals", dataset="shop") == [(7,)]


@pytest.fixture(scope="module")
def intact_tables(tmp_path_factory):
    project = extract_project(tmp_path_factory.mktemp("intact"))
    project.run_command("run", "shop")
    return project.read_tables("shop")


@pytest.mark.parametrize("condition", ["table_name = 'scale'", "table_name != 'format'"])
def test_dropped_internal_tables_are_rebuilt(tmp_path, intact_tables, condition):
    project = extract_project(tmp_path)
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        tables = connection.sql(
            f"SELECT table_name FROM duckdb_tables() WHERE schema_name = 'internal' AND {condition}"
        )
        for (table,) in tables.fetchall():
            connection.execute(f"DROP TABLE internal.{table}")
    assert "Rebuilding" in project.run_command("run", "shop").stderr
    assert project.read_tables("shop") == intact_tables


def test_a_table_that_cannot_be_renamed_is_named_in_the_error(tmp_path):
    project = extract_and_modify(tmp_path, "CREATE TABLE dismissals (mine INT); CREATE INDEX own ON dismissals (mine)")
    assert "your table dismissals" in project.run_command("run", "shop", exit_code=1).stderr


def test_the_key_of_a_feed_that_always_failed_is_removed_from_run_records(tmp_path):
    url = f"https://links.example/feeds/{FEED_KEY}/all"
    project = extract_and_modify(tmp_path, f"UPDATE runs SET error = '{url} answered HTTP 500.'")
    record = {"run_id": "20990101T000000.000000", "error": f"{url} failed.", "source_errors": {f"bookmarks {url}": url}}
    (tmp_path / ".tastebud/datasets/shop/runs" / f"{record['run_id']}.json").write_text(json.dumps(record))
    assert "feeds/***/all failed" in project.run_command("status", exit_code=1).output
    project.run_command("run", "shop")
    assert FEED_KEY not in repr(project.run_query("FROM runs", dataset="shop"))


def test_the_first_run_narrows_the_mode_to_that_of_the_sources(tmp_path):
    project = extract_project(tmp_path)
    (tmp_path / "shop.duckdb").chmod(0o644)
    (tmp_path / "products.csv").chmod(0o600)
    project.run_command("run", "shop")
    assert get_mode(tmp_path / "shop.duckdb") == 0o600
