from datetime import UTC, datetime

import numpy as np
import pytest

from pipelines.config.models import MODEL_NAMES
from pipelines.tuning import comparison
from tests.models.samples import (
    DAY,
    START,
    build_training,
    generate_ratings,
    generate_shop_rows,
    generate_taste_rows,
)

RATINGS = generate_ratings(150, 200, 0.15)
TIMES = np.random.default_rng(1).integers(40, size=RATINGS.shape)


@pytest.mark.parametrize("split_name", ["date", "latest", "random"])
def test_no_held_out_rating_reaches_training_or_tuning(monkeypatch, split_name):
    tables, recommend = [], comparison.recommend_to_users

    def record_model(model, *arguments):
        tables.append((model.item_weights.data.tolist(), model.fallback.scores.tolist()))
        return recommend(model, *arguments)

    monkeypatch.setattr(comparison, "recommend_to_users", record_model)
    training = build_training(RATINGS, TIMES)
    held_out = comparison.choose_split(training.data, split_name, None, repeats=False)[1].held_out.matrix
    altered = build_training(np.where(held_out.toarray(), 6 - RATINGS, RATINGS), TIMES)
    measurements = comparison.compare_models(training, "auto", split_name)
    assert comparison.compare_models(altered, "auto", split_name) != measurements
    assert tables[: len(tables) // 2] == tables[len(tables) // 2 :]
    recalls = [row.value for row in measurements if row.metric == "recall@10"]
    assert recalls == pytest.approx([10 / 180] * 9, abs=0.04)  # the ratings are noise


def test_the_command_prints_and_stores_the_figures_and_changes_nothing_else(project):
    project.publish_rows(generate_taste_rows(), model="item_knn")
    tables = project.read_tables()
    printed = project.run_command("evaluate", "data")
    rows = project.read_json("evaluate", "data")

    stored = project.run_query("SELECT model, metric, value, low, high, split FROM evaluations")
    assert stored == [pytest.approx(tuple(row.values())[:6]) for row in rows]
    assert all(low <= value <= high and split == "date" for _, _, value, low, high, split in stored)
    figures = {(model, metric): value for model, metric, value, *_ in stored}
    expected = {(model, metric) for model in MODEL_NAMES for metric in ("ndcg@10", "recall@10", "coverage", "novelty")}
    assert set(figures) == expected | {("predicted_rating", "rmse")}
    assert figures["auto", "ndcg@10"] > 2.5 * figures["popular", "ndcg@10"]
    assert f"{figures['ease', 'ndcg@10']:.3f}±" in printed.stdout
    assert [line.split()[0] for line in printed.stdout.splitlines() if "published" in line] == ["item_knn"]
    assert "item_knn did" in printed.stderr
    assert project.read_tables() == tables
    assert "nothing new" in project.run_command("run").stderr


def test_a_horizon_sets_the_cutoff_and_repeats_add_a_baseline(project):
    rows = generate_shop_rows(40)
    project.publish_rows(rows, ("user", "item", "timestamp"), repeats=True)
    project.run_command("evaluate", "data", "--horizon", "30d")
    cutoff_at = datetime.fromtimestamp(max(row[2] for row in rows) - 30 * DAY, UTC).replace(tzinfo=None)
    query = "SELECT model, cutoff_at, baseline FROM model_quality WHERE is_published AND metric = 'ndcg@10'"
    assert project.run_query(query) == [("auto", cutoff_at, "buy_again")]
    for options, message in {
        "--horizon=soon": "such as 12h, 30d or 4w",
        "--horizon=200d": "leaves nothing to train on",
        "--horizon=3d --split=random": "only to the date split",
    }.items():
        assert message in project.run_command("evaluate", "data", *options.split(), exit_code=1).stderr


def test_counts_with_no_times_are_split_at_random(project):
    project.publish_rows([row[:2] for row in generate_taste_rows(20)])
    rows = project.read_json("evaluate", "data")
    assert {row["split"] for row in rows} == {"random"}
    assert not {"trending", "predicted_rating"} & {row["model"] for row in rows}
    assert "at different times" in project.run_command("evaluate", "data", "--split", "latest", exit_code=1).stderr
    assert "real dates" in project.run_command("evaluate", "data", "--split", "date", exit_code=1).stderr


def test_too_little_data_is_explained(project):
    project.update_config(project.write_rows([("ann", "a", 5, START), ("bob", "b", 5, START + DAY)]))
    assert "tastebud run" in project.run_command("evaluate", "data", exit_code=1).stderr
    project.run_command("run")
    assert "three items or more" in project.run_command("evaluate", "data", exit_code=1).stderr
