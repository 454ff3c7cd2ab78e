"""The checks that the benchmarks' figures rest on."""

import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks import ingest, synth
from benchmarks.agreement import find_disagreement
from pipelines.config.loading import load_config
from tests.conftest import REPOSITORY

SCORES = [0, 0.9, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("peer_scores", "agrees"),
    [
        ([1, 0.9, 0.5, 0.1, 0], True),  # with the row itself, and more than k
        ([0, 0.9, 0, 0.5, 0], True),  # a tie for last
        ([0, 0.9, 0.51, 0, 0], False),
        ([0, 0, 0.5, 0.9, 0], False),
        ([0, 0.9, 0, 0, 0], False),
        ([0, 0.9, 0.5, 0, 0.7], False),
    ],
)
def test_a_peer_agrees_only_with_the_same_scores_for_the_same_neighbours(peer_scores, agrees):
    difference = find_disagreement(csr_array([SCORES]), csr_array([peer_scores]), np.arange(1), k=2, has_self=True)
    assert (difference is None) == agrees


def test_the_skewed_shapes_have_their_stated_degrees():
    plain = synth.generate_bookmarks(200, 1_000)
    outlier, universal = synth.add_outlier_user(plain, 900), synth.add_universal_item(plain)
    assert np.bincount(plain.items).min() >= 1
    assert np.bincount(outlier.users).max() == 900
    assert np.bincount(universal.items).max() == 200
    for events in (plain, outlier, universal):
        assert len(set(zip(events.users, events.items, strict=True))) == len(events.values) == len(events.times)


@pytest.mark.parametrize("module", ["export", "http_api", "job", "lookups", "python_api", "quality", "steps"])
def test_each_command_imports(module):
    assert callable(import_module(f"benchmarks.{module}").main)


@pytest.mark.parametrize(
    "arguments",
    [
        "film_matching --titles 20",
        "ingest lastfm bookmarks-pocket --scales 0.01",
    ],
)
def test_an_ingest_benchmark_runs_on_a_small_input(arguments):
    module, *options = arguments.split()
    command = [sys.executable, "-m", f"benchmarks.{module}", *options]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout, result.stderr


@pytest.mark.parametrize("name", [name for name in ingest.CASES if name not in ("lastfm", "postgresql")])
def test_each_benchmark_input_is_a_valid_source(project, monkeypatch, name):
    monkeypatch.setenv(ingest.URL_VARIABLE, "")  # restores the environment afterwards
    with ingest.CASES[name].provide_sources(project.directory, 30) as sources:
        project.update_config(*sources)
    source = load_config(project.config).get_dataset("data").sources[-1]
    [batch] = source.create_connector().read_partitions({})
    assert sum(map(len, (batch.interactions, batch.plays, batch.bookmarks, batch.film_ratings))) == 30
