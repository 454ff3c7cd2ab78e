"""Runs every example in the cookbook, on a copy of the demo."""

import re
import shlex
import shutil

import duckdb
import pytest

from tests.conftest import REPOSITORY
from tests.project import Project


def mark_examples(language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / "docs/cookbook.md").read_text(), re.M | re.S)
    assert blocks
    return pytest.mark.parametrize("example", blocks, ids=[f"{language}-{index + 1}" for index in range(len(blocks))])


@pytest.fixture
def directory(demo, tmp_path, monkeypatch):
    for path in (demo.config, *demo.config.parent.glob("*.duckdb")):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@mark_examples("sql")
def test_each_query_returns_rows(directory, example):
    with duckdb.connect("movies.duckdb", read_only=True) as connection:
        for statement in connection.extract_statements(example):
            rows = connection.execute(statement).fetchall()
            assert rows or statement.type != duckdb.StatementType.SELECT, statement.query


@mark_examples("sh")
def test_each_command_works(directory, example):
    program, *arguments = shlex.split(example)
    if program == "duckdb":  # the shell is not installed, so open the file as it would
        assert arguments[0] == "-readonly"
        duckdb.connect(arguments[1], read_only=True).close()
    elif "--output" in arguments:
        Project(directory).run_command(*arguments)
        assert len(duckdb.read_parquet(arguments[-1])) == 48 * 10
    else:
        assert "Alien (1979)" in Project(directory).run_command(*arguments).stdout


@mark_examples("python")
def test_the_python_example_prints_a_frame(directory, example, capsys):
    exec(example, {})
    assert re.search(r"Sci-Fi +\d+ +\d\.\d", capsys.readouterr().out)
