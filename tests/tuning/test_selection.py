"""How `auto` chooses its objective, learns its weights and reuses them."""

import numpy as np
import pytest

from pipelines.data.objective import choose_task
from pipelines.tuning import optimizer
from tests.models.samples import (
    DAY,
    HOUR,
    START,
    build_training,
    generate_ratings,
    generate_sequence_rows,
    generate_taste_rows,
    get_notes,
)

RATINGS = generate_ratings(400, 60, 0.4)
DATES = START + DAY * np.random.default_rng(1).integers(100, size=RATINGS.shape)
USER_OFFSETS = 200 * DAY * np.arange(400)[:, None]
YEAR_2099 = 4_080_000_000


def count_validations(project):
    return project.run_query("SELECT count(DISTINCT run_id) FROM evaluations WHERE split = 'validation'")[0][0]


@pytest.mark.parametrize(
    ("times", "requested", "expected"),
    [
        (DATES, None, ("future", True)),
        (DATES, "next", ("next", True)),
        (DATES, "any", ("any", False)),
        (DATES + USER_OFFSETS, None, ("mixed", True)),
        (DATES + USER_OFFSETS, "future", ("future", True)),
        (START + USER_OFFSETS + 0 * DATES, None, ("any", False)),
        (START + DAY * np.cumsum(RATINGS > 0, axis=1), None, ("mixed", True)),
        (None, "future", ("any", False)),
    ],
    ids=["dates", "next", "any", "few return", "forced", "bulk imports", "positions", "no times"],
)
def test_the_objective_follows_the_times(times, requested, expected):
    training = build_training(RATINGS, times)
    assert choose_task(training.data, training.period, requested) == expected


def test_learned_weights_beat_the_baseline_where_order_matters(project):
    project.publish_rows(generate_sequence_rows(), objective="next")
    assert "Tested on the latest items of 200 users, auto did" in get_notes(project)
    ndcg = dict(project.run_query("SELECT model, value FROM evaluations WHERE metric = 'ndcg@10'"))
    assert ndcg["auto"] > max(0.7, 3 * ndcg["popular"])
    assert project.run_query("SELECT DISTINCT model FROM recommendations WHERE rank = 1") == [("blend",)]


def test_a_blend_that_loses_to_a_baseline_is_not_published(project, monkeypatch):
    monkeypatch.setattr(optimizer.Optimizer, "convert_to_weights", lambda *_: {"ease.long_term": -1.0})
    rows = [row for row in generate_taste_rows(400) if row[0] < "u2" and row[2] > 3]
    project.publish_rows([row[:3] for row in rows])
    assert "worse than all-time best-sellers" in get_notes(project)
    assert project.run_query("SELECT DISTINCT model FROM recommendations") == [("popular",)]
    assert project.run_query("SELECT DISTINCT model FROM evaluations WHERE is_published") == [("popular",)]


def test_weights_are_reused_until_the_data_has_changed_by_a_fifth(project):
    project.publish_rows(generate_taste_rows(120))
    project.publish_rows(generate_taste_rows(140))
    assert "keeps the weights" in get_notes(project)
    assert count_validations(project) == 1
    project.publish_rows(generate_taste_rows(150))  # small steps add up
    assert count_validations(project) == 2


def test_weights_are_learned_again_on_newer_rows_despite_one_in_2099(project):
    outlier = [("u0-0", "i0-01", 5, YEAR_2099)]
    project.publish_rows(generate_taste_rows() + outlier)
    project.publish_rows([(*row[:3], row[3] + 1000 * HOUR) for row in generate_taste_rows(seed=1)] + outlier)
    assert count_validations(project) == 2


def test_little_data_gets_the_default_weights(project):
    project.publish_rows(generate_taste_rows(44))
    assert "too few users" in get_notes(project)
    assert count_validations(project) == 0


def test_an_average_means_item_knn(project):
    project.publish_rows(generate_taste_rows(20), aggregate="average")
    assert project.run_query("SELECT DISTINCT model FROM recommendations") == [("item_knn",)]


@pytest.mark.parametrize(
    ("source", "min_lift"),
    [
        ({"type": "movielens", "path": "ml-latest-small.zip"}, 0.5),
        ({"type": "table", "path": "hetrec2011-lastfm-2k/user_artists.dat", "kind": "counts"}, 1.4),
    ],
    ids=["movielens", "last.fm"],
)
def test_it_is_far_better_than_the_baselines_on_real_data(project, real_data, source, min_lift):
    project.update_config(source | {"path": str(real_data / source["path"])})
    project.run_command("run")
    [(lift,)] = project.run_query("SELECT lift FROM model_quality WHERE model = 'auto' AND metric = 'ndcg@10'")
    assert lift > min_lift
