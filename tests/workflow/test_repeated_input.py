"""Neither a copy of a file nor a dataset's own export adds rows."""

import shutil

import pytest

from tests.workflow.samples import COUNTS, QUICK

ROWS = [(f"user{number % 20}", f"item{number % 37}", 2) for number in range(200)]
SCROBBLES = [(f"Band {number}", "Album", "Song", f"2024-01-{number + 1:02} 12:00") for number in range(25)]


def sum_values(project):
    return project.run_query("SELECT count(*), sum(value) FROM interactions")[0]


@pytest.fixture
def with_copy(project):
    project.publish_rows(ROWS, COUNTS, **QUICK)
    shutil.copy(project.directory / "rows.csv", project.directory / "copy.csv")
    project.run_command("add", "data", "table", "copy.csv", "--user", "user")
    assert "copy.csv is a copy of table rows.csv" in project.run_command("run").stderr
    assert sum_values(project) == (200, 400)
    return project


def test_a_copy_counts_once_until_it_holds_other_rows(with_copy):
    version = with_copy.file.stat().st_ino
    with_copy.run_command("run")
    assert with_copy.file.stat().st_ino == version
    with_copy.write_rows([("ann", "item0", 1)], "copy.csv", COUNTS)
    with_copy.run_command("run")
    assert sum_values(with_copy) == (201, 401)


def test_a_copy_counts_once_while_its_original_is_missing_and_after_it_returns(with_copy):
    (with_copy.directory / "rows.csv").unlink()
    with_copy.run_command("run", exit_code=3)
    assert sum_values(with_copy) == (200, 400)
    with_copy.write_rows(ROWS, header=COUNTS)
    with_copy.run_command("run")
    assert sum_values(with_copy) == (200, 400)


def test_a_copy_replaces_an_original_that_has_left_the_config(with_copy):
    with_copy.config.unlink()
    with_copy.update_config({"type": "table", "path": "copy.csv"}, **QUICK)
    with_copy.run_command("run")
    assert sum_values(with_copy) == (200, 400)


def test_a_copy_among_other_files_counts_once_while_its_original_fails(project):
    (project.directory / "events").mkdir()
    project.write_rows(ROWS, "events/copy.csv", COUNTS)
    project.write_rows([("ann", "item0", 1)], "events/other.csv", COUNTS)
    project.update_config(project.write_rows(ROWS, header=COUNTS), {"type": "table", "path": "events"}, **QUICK)
    project.run_command("run")
    (project.directory / "rows.csv").unlink()
    project.run_command("run", exit_code=3)
    assert sum_values(project) == (201, 401)


@pytest.mark.parametrize(
    ("rows", "header", "expected"),
    [
        (ROWS, COUNTS, (200, 400)),
        (ROWS[:3], COUNTS, (3, 12)),  # equal by chance
        (SCROBBLES, ("artist", "album", "track", "date"), (50, 50)),  # each file's name is its user
    ],
)
def test_equal_files_in_a_directory(project, rows, header, expected):
    (project.directory / "events").mkdir()
    for name in ("ann", "bob"):
        project.write_rows(rows, f"events/{name}.csv", header)
    project.update_config({"type": "table", "path": "events"}, **QUICK)
    project.run_command("run")
    assert sum_values(project) == expected


@pytest.mark.parametrize("path", ["events", "events/**/*"])
def test_an_export_inside_a_source_is_not_read(project, monkeypatch, path):
    (project.directory / "events").mkdir()
    project.write_rows(ROWS, "events/rows.csv", COUNTS)
    monkeypatch.setenv("EXPORT_URL", f"sqlite:///{project.directory}/events/export.db")
    exports = [{"path": "events/out", "tables": ["interactions", "recommendations"]}, {"url_env": "EXPORT_URL"}]
    project.update_config({"type": "table", "path": path}, exports=exports, **QUICK)
    project.run_command("run")
    shutil.copytree(project.directory / "events/out", project.directory / "events/backup", symlinks=False)
    project.run_command("run")
    assert sum_values(project) == (200, 400)
