"""The methods of `Dataset` agree with the command, and the examples in the docs run."""

import re
import shutil

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tastebud
from pipelines.demo import SAMPLES
from tests.conftest import REPOSITORY
from tests.project import Project
from tests.warehouse.format_1.conftest import extract_project

PAGE = (REPOSITORY / "docs/python.md").read_text()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """The directory of a project with the demo's movies."""
    directory = tmp_path_factory.mktemp("movies")
    Project(directory).update_config(*SAMPLES["movies"].write_sample(directory), dataset="movies")
    Project(directory).run_command("run")
    return directory


@pytest.fixture
def project(template, tmp_path):
    return Project(shutil.copytree(template, tmp_path / "copy"))


@pytest.fixture
def movies(project):
    return tastebud.open_dataset("movies", project.config)


def to_approximate_rows(rows):
    assert rows
    return [pytest.approx(row, abs=1e-5) for row in rows]


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ({}, []),
        ({"n": 30}, ["-n", 30]),
        ({"tags": "crime ", "filters": ["year>=1990"]}, ["--tag", "Crime", "--filter", "year>=1990"]),
    ],
)
def test_batch_agrees_with_the_command_for_each_user(project, movies, arguments, options, monkeypatch):
    movies.dismiss_item(2, movies.recommend_items(2, **arguments)["item_id"][0])
    expected = [
        {"user_id": user, **row}
        for user in ("7", "unknown", "2")
        for row in project.read_json("recommend", "movies", user, *options)
    ]
    for limit in (200, 0):  # scored in SQL, then in memory
        monkeypatch.setattr("pipelines.services.batch.MAX_USERS_SCORED_IN_SQL", limit)
        assert movies.recommend_items([7, "unknown", 2, "7"], **arguments).to_pylist() == to_approximate_rows(expected)


def test_a_batch_on_a_format_1_file_is_scored_in_blocks(tmp_path, monkeypatch):
    films = tastebud.open_dataset("films", extract_project(tmp_path).config)
    expected = films.recommend_items([3, 1, 2], tags="Drama").to_pylist()
    monkeypatch.setattr("pipelines.services.batch.MAX_USERS_SCORED_IN_SQL", 2)
    assert films.recommend_items([3, 1, 2], tags="Drama").to_pylist() == to_approximate_rows(expected)


def test_other_methods_agree_with_the_command(project, movies):
    for table, arguments in [
        (movies.recommend_for_items([1, 14], [5, 2]), ["recommend", "movies", "--like", "1=5", "--like", "14=2"]),
        (movies.find_similar_items(1, n=3), ["similar", "movies", "--item", "Alien", "-n", 3]),
        (movies.find_similar_users(1), ["similar", "movies", "--user", 1]),
    ]:
        assert table.to_pylist() == to_approximate_rows(project.read_json(*arguments))
    [first] = movies.recommend_items(1, n=1).to_pylist()
    contributions = movies.explain_recommendation(1, first["item_id"])["contribution"].to_pylist()
    assert sum(contributions) == pytest.approx(first["score"], rel=1e-5)


def test_ids_may_be_any_kind_of_column(movies):
    expected = movies.recommend_items(["1", "2"])
    for ids in (np.array([1, 2]), pd.Series([1.0, 2.0]), pl.Series([1, 2]), pa.chunked_array([[1, 2]])):
        assert movies.recommend_items(ids, np.int64(20)) == expected
    assert movies.recommend_items([]) == expected.slice(0, 0)


def test_evaluation_is_returned_and_stored(movies):
    rows = movies.evaluate_models(split="random").to_pylist()
    stored = movies.run_query("SELECT count(*) AS n FROM evaluations WHERE split = $split", {"split": "random"})
    assert rows and stored["n"].to_pylist() == [len(rows)]


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("recommend_items", ([1, None],), tastebud.InvalidArgumentError, "user_ids has None"),
        ("recommend_items", (pd.DataFrame({"user": [1]}),), tastebud.InvalidArgumentError, "one column"),
        ("recommend_items", (1, 0), tastebud.InvalidArgumentError, "n must be"),
        ("recommend_for_items", (["Alien"],), tastebud.NotFoundError, "Alien"),
        ("recommend_for_items", ([1, 2], [5]), tastebud.InvalidArgumentError, "1 values"),
        ("recommend_for_items", ([1], [50]), tastebud.InvalidArgumentError, "outside"),
        ("find_similar_items", ("Alien",), tastebud.NotFoundError, "Alien"),
        ("find_similar_users", ("nobody",), tastebud.NotFoundError, "nobody"),
        ("evaluate_models", ("sideways",), tastebud.InvalidArgumentError, "sideways"),
        ("run_query", ("DELETE FROM runs",), tastebud.TastebudError, "read-only"),
    ],
)
def test_invalid_call_raises_our_own_exception(movies, method, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(movies, method)(*arguments)


def test_no_lock_is_held_between_calls(movies):
    movies.recommend_items(1)
    with duckdb.connect(movies.path) as writer:
        writer.execute("CREATE TABLE own AS SELECT 1 AS one")
    assert movies.run_query("FROM own").to_pylist() == [{"one": 1}]


def test_failed_run_raises(project, movies):
    shutil.rmtree(project.config.with_name("films"))
    with pytest.raises(tastebud.TastebudError, match="films"):
        movies.run_pipeline()


def test_documented_examples_run(project, monkeypatch, capsys):
    monkeypatch.chdir(project.config.parent)
    namespace = {}
    for example in re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        exec(example, namespace)
        assert "Empty" not in (stdout := capsys.readouterr().out) and stdout.strip() not in ("", "[]")
    assert "Attributes: price (number), stock (number)" in stdout
    assert sorted(namespace["shop"].recommend_items(1)["item_id"].to_pylist()) == ["cosy", "pot"]


def test_every_method_is_documented():
    methods = [name for name, value in vars(tastebud.Dataset).items() if callable(value) and name[0] != "_"]
    assert [name for name in methods if f"`{name}(" not in PAGE or not getattr(tastebud.Dataset, name).__doc__] == []
