"""The rules that hold for every type of destination."""

import pytest

from connectors.errors import TastebudError
from pipelines.common.files import get_mode
from tests.exports.destinations import TABLES, create_tables

DATABASES = pytest.mark.parametrize("destination", ["postgresql", "sqlite"], indirect=True)


def create_foreign_table(destination, name):
    if destination.url:
        destination.run_query(f"CREATE TABLE {name} AS SELECT 'mine' AS owner")
    else:
        destination.path.mkdir(exist_ok=True)
        destination.run_query(f"COPY (SELECT 'mine' AS owner) TO {destination.quote_table(name)}")


def test_each_version_is_written_once(source, destination):
    assert destination.export_tables(source, 1) == "wrote 200 rows to 2 tables"
    assert destination.export_tables(source, 1) == "up to date"
    create_tables(source, version=2, row_count=30)
    destination.export_tables(source, 2)
    assert destination.read_state() == (60, 2, 2)
    create_tables(source, version=3, row_count=0)
    destination.export_tables(source, 3)
    assert destination.read_state() == (0, None, None)


def test_a_deleted_or_damaged_copy_is_restored(source, destination):
    destination.export_tables(source, 1)
    for statement in ("DELETE FROM recommendations WHERE rank = 3", "DROP TABLE bought_together"):
        if destination.url:
            destination.run_query(statement)
        elif "DROP" in statement:
            (destination.path / "bought_together.parquet").unlink()
        else:
            (destination.path / "recommendations.parquet").write_bytes(b"truncated")
        assert destination.export_tables(source, 1) != "up to date"
        assert destination.read_state() == (200, 1, 1)


def test_a_table_of_another_origin_is_never_replaced(source, destination):
    create_foreign_table(destination, "bought_together")
    with pytest.raises(TastebudError, match="bought_together already exists and was not created by tastebud"):
        destination.export_tables(source, 1)
    assert destination.list_tables() == {"bought_together"}

    destination.export_tables(source, 1, prefix="tastebud_")
    with pytest.raises(TastebudError, match="belongs to the dataset shop"):
        destination.export_tables(source, 1, dataset_name="films", prefix="tastebud_")
    assert destination.run_query(f"SELECT * FROM {destination.quote_table('bought_together')}") == [("mine",)]


@DATABASES
def test_a_renamed_copy_and_its_replacement_belong_to_the_user(source, destination):
    destination.export_tables(source, 1)
    destination.run_query("ALTER TABLE recommendations RENAME TO archive")
    destination.export_tables(source, 2)
    assert destination.list_tables() == {*TABLES, "archive"}

    destination.run_query("DROP TABLE recommendations")
    create_foreign_table(destination, "recommendations")
    with pytest.raises(TastebudError, match="was not created by tastebud"):
        destination.export_tables(source, 3)


def test_a_table_that_is_no_longer_listed_is_deleted(source, destination):
    destination.export_tables(source, 1)
    destination.export_tables(source, 1, prefix="other_")
    assert "deleted bought_together" in destination.export_tables(source, 1, tables=["Recommendations"])
    assert destination.list_tables() == {"recommendations", "other_recommendations", "other_bought_together"}


def test_an_error_in_the_second_table_leaves_the_first_unchanged(source, destination):
    destination.export_tables(source, 1)
    create_tables(source, version=2)
    source.execute("DROP TABLE bought_together")
    failing_rows = "SELECT if(range < 150000, 2, error('bad row')) AS version FROM range(200000)"
    source.execute(f"CREATE VIEW bought_together AS {failing_rows}")
    with pytest.raises((TastebudError, OSError), match="bad row"):
        destination.export_tables(source, 2)
    assert destination.read_state() == (200, 1, 1)


@DATABASES
def test_views_and_indexes_survive_new_rows_and_new_columns(source, destination):
    destination.export_tables(source, 1)
    destination.run_query("CREATE VIEW newest AS SELECT max(version) AS version FROM recommendations")
    destination.run_query("CREATE INDEX by_rank ON recommendations (rank)")
    create_tables(source, version=2)
    source.execute("ALTER TABLE recommendations ADD COLUMN colour VARCHAR DEFAULT 'red'")
    source.execute("ALTER TABLE recommendations ALTER COLUMN user_id TYPE INTEGER")
    destination.export_tables(source, 2)
    assert destination.run_query("SELECT * FROM newest") == [(2,)]
    assert destination.run_query("SELECT DISTINCT user_id, colour FROM recommendations WHERE user_id = 3") == [
        (3, "red")
    ]
    destination.run_query("DROP INDEX by_rank")  # fails unless it exists


@pytest.mark.parametrize("destination", ["sqlite"], indirect=True)
def test_a_trigger_survives_in_sqlite(source, destination):
    destination.export_tables(source, 1)
    destination.run_query("CREATE TRIGGER audit AFTER UPDATE ON Recommendations BEGIN SELECT 1; END")
    destination.export_tables(source, 2)
    assert destination.run_query("SELECT name FROM sqlite_master WHERE type = 'trigger'") == [("audit",)]


@DATABASES
def test_each_lookup_column_has_one_index(source, destination):
    for version in (1, 2):
        destination.export_tables(source, version)
    is_sqlite = "sqlite" in destination.url
    query = (
        "SELECT sql FROM sqlite_master WHERE type = 'index' AND tbl_name"
        if is_sqlite
        else "SELECT indexdef FROM pg_indexes WHERE tablename"
    )
    for table, column in zip(TABLES, ["user_id", "item_id"], strict=True):
        [(definition,)] = destination.run_query(f"{query} = '{table}'")
        assert definition.endswith(f"({column})")


def test_names_and_text_are_data(source, destination):
    text = """Amélie '); DROP TABLE x; -- "\\N\t{}\n🎬"""
    name = """it's a "table" {}"""
    quoted_name = '"' + name.replace('"', '""') + '"'
    source.execute(f"CREATE TABLE {quoted_name} AS SELECT ? AS {quoted_name}", [text])
    destination.export_tables(source, 1, tables=[name])
    assert destination.export_tables(source, 1, tables=[name]) == "up to date"
    table = quoted_name if destination.url else destination.quote_table(name.replace("'", "''"))
    assert destination.run_query(f"SELECT {quoted_name} FROM {table}") == [(text,)]


@pytest.mark.parametrize("destination", ["sqlite", "parquet"], indirect=True)
def test_a_new_file_gets_the_given_mode_and_then_keeps_its_own(source, destination):
    path = destination.path if destination.url else destination.path / "recommendations.parquet"
    destination.export_tables(source, 1, mode=0o600)
    assert get_mode(path) == 0o600
    path.chmod(0o660)
    destination.export_tables(source, 2, mode=0o644)
    assert get_mode(path) == 0o660


@pytest.mark.parametrize("destination", ["sqlite", "parquet"], indirect=True)
def test_no_file_keeps_a_deleted_row(source, destination):
    source.execute("INSERT INTO recommendations SELECT 'forgotten-user', range, 1 FROM range(2000)")

    def is_stored():
        paths = destination.directory.rglob("*")
        return any(b"forgotten-user" in path.read_bytes() for path in paths if path.is_file())

    destination.export_tables(source, 1)
    assert is_stored()
    create_tables(source, version=2)
    destination.export_tables(source, 2)
    assert not is_stored()


@pytest.mark.parametrize("destination", ["parquet"], indirect=True)
@pytest.mark.parametrize(
    ("table", "message"), [("recomendations", "Did you mean recommendations?"), ("internal.users", "has no table")]
)
def test_only_tables_of_the_main_schema_are_exported(source, destination, table, message):
    source.execute("CREATE SCHEMA internal; CREATE TABLE internal.users (user_id VARCHAR)")
    with pytest.raises(TastebudError, match=message):
        destination.export_tables(source, 1, tables=[table])
