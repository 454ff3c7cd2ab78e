"""`fit_dataset`: a data frame gives the same results, and the same errors, as a file."""

import gc
import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tastebud
from tests.project import Project

RATINGS = [(user, f"item{(user + step) % 7}", 2 + step) for user in range(8) for step in range(4)]
COLUMNS = dict(zip(("user", "item", "rating"), map(list, zip(*RATINGS, strict=True)), strict=True))
SETTINGS = {"model": "item_knn", "threads": 1}
FRAMES = {
    "dict": COLUMNS,
    "arrow": pa.table(COLUMNS),
    "polars": pl.DataFrame(COLUMNS).with_columns(pl.col("item").cast(pl.Categorical)),
    "pandas with float ids": pd.DataFrame(COLUMNS).astype({"user": float, "item": "category"}).sort_values("rating"),
    "pandas with an index": pd.DataFrame(COLUMNS).set_index(["user", "item"]),
}
GLOBAL_STATE_SCRIPT = """
import gc, json, logging, os, random, signal, sys, warnings
import tastebud
heavy_modules = [name for name in ("duckdb", "numpy", "pyarrow", "pydantic") if name in sys.modules]
import numba, numpy, pyarrow, scipy.sparse, threadpoolctl

def get_state():
    loggers = [logging.getLogger(name) for name in ("", "pipelines", "connectors")]
    return {
        "environment": dict(os.environ), "directory": os.getcwd(), "gc": [gc.get_threshold(), gc.get_freeze_count()],
        "logging": repr([(logger.level, logger.handlers, logger.propagate) for logger in loggers]),
        "signals": repr([signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]),
        "random": hash((random.getstate(), numpy.random.get_state()[1].tobytes())),
        "arrow": [pyarrow.cpu_count(), pyarrow.default_memory_pool().backend_name],
        "blas": threadpoolctl.threadpool_info()[0]["num_threads"],
    }

before = get_state()
tastebud.fit_dataset(json.loads(sys.argv[1]), threads=1).recommend_items("unknown")
print(json.dumps([heavy_modules, before, get_state()]))
"""


@pytest.fixture(scope="module")
def file_rows(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("file"))
    project.publish_rows(RATINGS, **SETTINGS)
    return project.run_query("FROM recommendations ORDER BY user_id, rank")


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_frame_gives_the_same_recommendations_as_a_file(frame, file_rows):
    table = tastebud.fit_dataset(frame, **SETTINGS).recommend_items(range(8))
    assert file_rows and [tuple(row.values()) for row in table.to_pylist()] == file_rows


@pytest.mark.parametrize(
    ("events", "keys", "message"),
    [
        (COLUMNS, {"top_m": 3}, "Did you mean top_n"),
        (COLUMNS, {"top_n": 0}, "top_n: .* greater than"),
        (COLUMNS, {"name": "../up"}, "name: "),
        (COLUMNS, {"user": "customer"}, "events.*customer"),
        (COLUMNS, {"item_filters": ["stock>0"]}, "no item attributes"),
        ("ratings.csv", {}, "events must be a pandas, Polars or Arrow data frame, not a str"),
        (pd.DataFrame({"user": [1, "a"], "item": [1, 2]}), {}, "events cannot be converted.*column user"),
        ({"user": [1], "item": [1], "value": [3]}, {}, "kind=ratings"),
        ({"user": [1, 2], "item": [1, 1], "rating": ["4", "good"]}, {}, "events, row 2.*good"),
        (pd.DataFrame(COLUMNS).head(0), {}, "events.*no rows"),
    ],
)
def test_invalid_input_names_its_cause_and_leaves_no_files(events, keys, message, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(tastebud.TastebudError, match=message) as raised:
        tastebud.fit_dataset(events, **SETTINGS | keys)
    assert "parquet" not in str(raised.value)
    assert list(tmp_path.iterdir()) == []


def test_skipped_rows_are_counted_and_temporary_files_are_deleted():
    dataset = tastebud.fit_dataset(pd.DataFrame([*RATINGS, (None, "item0", 5)], columns=list(COLUMNS)), **SETTINGS)
    assert sum(dataset.get_status().skipped.values()) == 1
    directory = dataset.path.parent
    del dataset
    gc.collect()
    assert not directory.exists()


def test_directory_is_a_project_and_a_refit_cannot_shrink_it_by_accident(tmp_path):
    large = {"user": [index // 4 for index in range(200)], "item": [index % 9 for index in range(200)]}
    small = {name: values[:20] for name, values in large.items()}
    arguments = {"name": "data", "directory": tmp_path / "new", **SETTINGS}
    tastebud.fit_dataset(large, top_n=2, **arguments).dismiss_item(0, 8)
    assert len(Project(tmp_path / "new").read_json("recommend", "data", "1")) == 2

    with pytest.raises(tastebud.TastebudError, match="accept_shrink=True"):
        tastebud.fit_dataset(small, **arguments)
    assert tastebud.open_dataset("data", tmp_path / "new/tastebud.toml").get_status().interactions == 200
    dataset = tastebud.fit_dataset(small, accept_shrink=True, **arguments)
    assert dataset.get_status().interactions == 20
    assert sorted(dataset.recommend_items(0)["item_id"].to_pylist()) == ["4", "5", "6", "7"]


def test_existing_config_is_not_overwritten(project):
    project.config.write_text("# A user's own config.\n")
    with pytest.raises(tastebud.InvalidArgumentError, match="not written by fit_dataset"):
        tastebud.fit_dataset(COLUMNS, directory=project.config.parent)
    assert project.config.read_text() == "# A user's own config.\n"


def test_unwritable_directory_raises_our_own_exception(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(tastebud.TastebudError, match="Not a directory"):
        tastebud.fit_dataset(COLUMNS, directory=tmp_path / "file")


def test_import_is_light_and_a_fit_prints_nothing_and_changes_no_global_state():
    command = [sys.executable, "-c", GLOBAL_STATE_SCRIPT, json.dumps(COLUMNS)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr == ""
    heavy_modules, before, after = json.loads(result.stdout)
    assert heavy_modules == []
    assert after == before
