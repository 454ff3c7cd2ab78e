"""Until its first run under this release, a format 1 file answers read-only commands and is not modified."""

import json

import pytest

import tastebud
from tests.warehouse.format_1 import scenario
from tests.warehouse.format_1.conftest import extract_project


def read_stored_data(project):
    """Return the bytes of each dataset file, staged batch and unpublished run record."""
    patterns = ["*.duckdb*", "tastebud.toml", ".tastebud/datasets/*/inbox/*", ".tastebud/datasets/*/runs/*"]
    return {path: path.read_bytes() for pattern in patterns for path in project.directory.glob(pattern)}


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return extract_project(tmp_path_factory.mktemp("format_1"))


@pytest.fixture
def project(shared_project):
    """The format 1 project. A test that modifies its stored data fails."""
    stored_data = read_stored_data(shared_project)
    yield shared_project
    current_data = read_stored_data(shared_project)
    assert current_data.keys() == stored_data.keys()
    assert [path for path in stored_data if current_data[path] != stored_data[path]] == []


@pytest.fixture(scope="module")
def recorded_outputs(shared_project):
    return json.loads((shared_project.directory / "outputs.json").read_text())


@pytest.mark.parametrize("arguments", scenario.RECORDED_COMMANDS, ids=" ".join)
def test_command_returns_the_format_1_result(project, recorded_outputs, arguments):
    expected_rows = recorded_outputs[" ".join(arguments)]
    rows = project.read_json(*arguments)
    assert len(rows) == len(expected_rows) > 0
    for row, expected_row in zip(rows, expected_rows, strict=True):
        assert {column: row[column] for column in expected_row} == pytest.approx(expected_row, abs=1e-4)


def test_every_public_table_and_view_keeps_its_columns_and_is_readable(project, recorded_outputs):
    expected_columns = recorded_outputs["public columns"]
    columns = project.read_json("sql", "films", scenario.PUBLIC_COLUMNS_QUERY)
    assert [column for column in expected_columns if column not in columns] == []
    tables = {column["table_name"] for column in expected_columns}
    query = " UNION ALL ".join(f"SELECT '{table}' AS name, count(*) AS row_count FROM {table}" for table in tables)
    empty_tables = {row["name"] for row in project.read_json("sql", "films", query) if not row["row_count"]}
    assert empty_tables == {"plays", "bookmarks", "source_errors"}


def test_status_reports_published_sizes_and_unpublished_runs(project):
    statuses = {status["dataset"]: status for status in project.read_json("status", exit_code=1)}
    assert {dataset: (status["status"], status["users"]) for dataset, status in statuses.items()} == {
        "films": ("succeeded", 122),
        "shop": ("failed", 30),
        "music": ("failed", 3),
        "links": ("failed", 8),
        "unpublished": ("failed", None),
        "private": ("succeeded", 6),
    }
    assert "ran out of memory" in statuses["music"]["error"]


def test_sql_writes_an_output_file(project, tmp_path):
    project.run_command("sql", "films", "FROM my_notes ORDER BY item_id", "--output", tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text().splitlines() == ["item_id,note", "1,watch again", "2,too long"]


def test_the_python_api_returns_the_stored_recommendations(project, recorded_outputs):
    rows = tastebud.open_dataset("films", config=project.config).recommend_items(["1"], n=3)
    assert rows["item_id"].to_pylist() == [row["item_id"] for row in recorded_outputs["recommend films 1 -n 3"]]
