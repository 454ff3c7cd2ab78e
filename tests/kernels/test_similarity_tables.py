"""Incremental and approximate user similarities, through whole runs."""

import numpy as np
import pytest

from pipelines.models import neighbours
from pipelines.warehouse import similarity_tables
from pipelines.workflow import similarities
from tests.project import Project

TABLES = ("item_similarities", "user_similarities")


def generate_ratings(user_count):
    random = np.random.default_rng(0)
    histories = (random.choice(40, random.integers(1, 9), replace=False) for _ in range(user_count))
    return [(f"u{user}", f"i{item}", random.integers(1, 6)) for user, items in enumerate(histories) for item in items]


def read_tables(project):
    return [project.run_query(f"FROM {table} ORDER BY ALL") for table in TABLES]


@pytest.fixture
def changed_counts(monkeypatch):
    """The number of changed users in each incremental update."""
    counts, update_neighbours = [], neighbours.update_neighbours

    def record_update(search, previous, is_changed, min_length):
        counts.append(is_changed.sum())
        return update_neighbours(search, previous, is_changed, min_length)

    monkeypatch.setattr(neighbours, "update_neighbours", record_update)
    monkeypatch.setattr(similarities, "MIN_INCREMENTAL_PAIRS", 0)
    return counts


def test_an_incremental_run_publishes_the_tables_of_a_first_run(project, tmp_path_factory, changed_counts, monkeypatch):
    rows = generate_ratings(200)
    project.publish_rows(rows, model="popular")
    # A removed user, an edited rating, and a new user and item that shift the keys of all others.
    rows = [row for row in rows if row[0] != "u7"]
    rows = [(*rows[0][:2], rows[0][2] % 5 + 1), *rows[1:], ("a", "a", 5), ("a", "i3", 4)]
    project.publish_rows(rows)
    assert changed_counts == [2]

    monkeypatch.setattr(similarity_tables, "ROWS_PER_INSERT", 777)
    first_run = Project(tmp_path_factory.mktemp("first_run"))
    first_run.publish_rows(rows, model="popular")
    assert read_tables(project) == read_tables(first_run)

    project.publish_rows(rows, shrinkage=1)
    assert changed_counts == [2]


def test_a_run_records_the_recall_of_approximate_lists_unless_exact_ones_are_required(project, monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_EXACT_PAIRS", 0)
    project.publish_rows(generate_ratings(3000), model="popular", similar_users=5)
    approximate = set(read_tables(project)[1])
    project.update_config(exact_similar_users=True)
    project.run_command("run")
    exact = set(read_tables(project)[1])
    [(recall,), (no_recall,)] = project.run_query("SELECT user_similarity_recall FROM runs ORDER BY started_at")
    approximate, exact = ({(user, *rest) for user, _, *rest in rows} for rows in (approximate, exact))
    assert no_recall is None and 0.9 <= recall < 1
    assert len(approximate & exact) / len(exact) == pytest.approx(recall, abs=0.03)
