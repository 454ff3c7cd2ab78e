"""The blend's components and the rating predictor, against direct computations."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from connectors.errors import TastebudError
from pipelines.data import user_blocks
from pipelines.data.timeline import build_timeline
from pipelines.kernels.cholesky import factorize_symmetric
from pipelines.kernels.cooccurrence import WHOLE_SESSION
from pipelines.kernels.executor import Executor
from pipelines.kernels.row_sort import sort_rows
from pipelines.models.blend import dual_regression, regression, sequences, top_pairs
from pipelines.models.blend.blocks import ItemGraph, cluster_items, normalize_vectors
from pipelines.models.blend.merging import merge_tables
from pipelines.models.blend.pruning import prune_block
from pipelines.models.ratings import fit_rating_predictor
from pipelines.models.registry import TRAINERS
from pipelines.tuning.selection import select_model
from tests.models.samples import build_training, generate_ratings

EASE = regression.RegressionConfig(l2_penalty=2, dropout_penalty=0.5, min_user_count=1, weights_per_item=200)


def test_an_age_counts_strictly_later_items():
    timeline = build_timeline(np.array([0, 4, 4, 7]), np.array([7, -3, 7, 9, 9, 9, 9]) * 1_000_000)
    assert timeline.ages.tolist() == [1, 3, 1, 0, 0, 0, 0]
    assert timeline.tie_sizes.tolist() == [2, 1, 2, 1, 3, 3, 3]


@pytest.mark.parametrize("seed", range(5))
def test_rows_are_sorted_stably_by_keys_of_any_size(seed):
    random = np.random.default_rng(seed)
    indptr = np.cumulative_sum(random.integers(300, size=20) * random.integers(2, size=20), include_initial=True)
    values = random.integers(-(2**63), 2**63, indptr[-1]) >> random.integers(64, size=indptr[-1])
    rows = np.repeat(np.arange(20), np.diff(indptr))
    assert sort_rows(indptr, values, 3).order.tolist() == np.lexsort((values // 3, rows)).tolist()


def test_both_ease_solvers_equal_one_regression_per_item(monkeypatch):
    monkeypatch.setattr(regression, "EXACT_BLOCK_SIZE", 25)
    monkeypatch.setattr(dual_regression, "INVERSE_BLOCK_SIZE", 25)
    monkeypatch.setattr(regression, "HEAD_SIZE", 30)
    data, executor = build_training(generate_ratings(40, 70, 0.3)).data, Executor(2)
    sessions = sequences.SequenceBuilder(data, uses_order=False).build_sessions()
    inputs = csr_array((sessions.weights, sessions.items, data.matrix.indptr)).toarray().astype(float)
    gram, expected = inputs.T @ inputs, np.zeros((70, 70))
    for item in range(70):
        others = np.arange(70) != item
        penalised = (gram + np.diag(0.5 * gram.diagonal() + 2))[np.ix_(others, others)]
        expected[others, item] = np.linalg.solve(penalised, gram[others, item])

    in_blocks = regression.fit_regression(ItemGraph(data, executor), sessions, EASE, executor)
    np.testing.assert_allclose(in_blocks.toarray(), expected, atol=1e-5)
    by_users = dual_regression.fit_dual_regression(data, sessions, EASE, executor)
    np.testing.assert_allclose(by_users.toarray(), expected, atol=1e-5)


def test_small_contexts_lose_nothing_when_groups_of_items_share_no_user(monkeypatch):
    same_group = np.equal.outer(np.arange(400) % 4, np.arange(160) % 4)
    data, executor = build_training(generate_ratings(400, 160, 0.5) * same_group).data, Executor(2)
    graph = ItemGraph(data, executor)
    sessions = sequences.SequenceBuilder(data, uses_order=False).build_sessions()
    exact = regression.fit_regression(graph, sessions, EASE, executor)
    monkeypatch.setattr(regression, "MAX_EXACT_ITEMS", 0)
    monkeypatch.setattr(regression, "CONTEXT_SIZE_BOUNDS", (50, 50))
    blocked = regression.fit_regression(graph, sessions, EASE, executor)
    assert abs(blocked - exact).sum() < 0.05 * abs(exact).sum()


@pytest.mark.parametrize("distinct_count", [1, 3, 500])
def test_clusters_hold_every_item_once_and_have_a_bounded_size(distinct_count):
    random = np.random.default_rng(0)
    vectors = normalize_vectors(random.standard_normal((distinct_count, 8), np.float32))[
        np.arange(500) % distinct_count
    ]
    groups = cluster_items(np.arange(500), vectors, mean_size=10)
    assert sorted(np.concatenate(groups)) == list(range(500))
    assert all(0 < len(group) <= 20 for group in groups)


def test_the_sequence_regression_equals_a_direct_solution(monkeypatch):
    monkeypatch.setattr(regression, "EXACT_BLOCK_SIZE", 25)
    monkeypatch.setattr(regression, "HEAD_SIZE", 30)
    ratings, executor, items = generate_ratings(40, 70, 0.3), Executor(2), np.arange(70)
    data = build_training(ratings, np.random.default_rng(1).integers(20, size=ratings.shape)).data
    ordered, window = (
        sequences.SequenceBuilder(data, uses_order=True).build_ordered(),
        sequences.build_forward_window(0.9, 10),
    )
    forward = regression.count_pairs(ordered, window, items, items)[:, :70].astype(float)
    expected = np.linalg.solve(forward + forward.T + np.diag(1.5 * regression.compute_squares(ordered) + 2), forward)
    np.fill_diagonal(expected, 0)
    weights = regression.fit_regression(
        ItemGraph(data, executor), ordered, EASE._replace(forward_window=window), executor
    )
    np.testing.assert_allclose(weights.toarray(), expected, atol=1e-5)


def test_pairs_count_by_their_distance_and_direction(monkeypatch):
    monkeypatch.setattr(user_blocks, "BLOCK_ENTRIES", 50)
    ratings = 5 * (generate_ratings(12, 70, 0.5) > 0)
    times = np.random.default_rng(1).integers(20, size=ratings.shape)
    data, window = build_training(ratings, times).data, sequences.build_forward_window(0.7, 8)
    expected = np.zeros((70, 70))
    for has_item, row_times in zip(ratings > 0, times, strict=True):
        own = row_times[has_item]
        positions = np.array([np.sum(own < time) + np.sum(own <= time) for time in row_times])
        distances = positions[None, :] - positions[:, None]
        expected += np.outer(has_item, has_item) * (distances >= 0) * window.after.take(distances, mode="clip")
    np.fill_diagonal(expected, 0)
    ordered, scales = (
        sequences.SequenceBuilder(data, uses_order=True).build_ordered(),
        (data.item_user_counts + 2) ** -0.5,
    )
    sums = regression.count_pairs(ordered, window, np.arange(70), np.arange(70))[:, :70]
    np.testing.assert_allclose(sums, expected, rtol=1e-5)
    top = top_pairs.count_top_pairs(data, ordered, window, 5, Executor(2)).toarray()
    np.testing.assert_allclose(np.sort(top)[:, -5:], np.sort(expected * np.outer(scales, scales))[:, -5:], rtol=1e-5)


def test_a_sample_of_an_item_s_users_estimates_its_pair_counts(monkeypatch):
    data = build_training(5 * (generate_ratings(2_000, 10, 0.5) > 0)).data
    sessions, tables = sequences.SequenceBuilder(data, uses_order=False).build_sessions(), []
    for max_postings in (2_000, 400):
        monkeypatch.setattr(top_pairs, "MAX_POSTINGS", max_postings)
        tables.append(top_pairs.count_top_pairs(data, sessions, WHOLE_SESSION, 9, Executor(2)).toarray())
    assert (tables[0] != tables[1]).any()
    np.testing.assert_allclose(*tables, rtol=0.2)


@pytest.mark.parametrize("value", [2, np.nan], ids=["indefinite", "not finite"])
def test_a_failed_factorisation_raises(value):
    matrix = np.array([[1, value], [value, 1]], np.float32)
    with pytest.raises(TastebudError, match="positive definite"):
        factorize_symmetric(matrix)


def test_pruning_keeps_the_largest_weights_of_either_sign():
    weights = np.random.default_rng(0).standard_normal((100, 400), np.float32)
    kept = prune_block(weights, np.arange(400), np.arange(100), mean_count=40)
    assert len(kept.values) == pytest.approx(4_000, rel=0.2)
    assert set(kept.values) == set(weights[abs(weights) >= abs(kept.values).min()])
    assert (weights[kept.targets, kept.sources] == kept.values).all()


def test_merging_is_a_weighted_sum_cut_to_the_largest_of_each_row():
    random = np.random.default_rng(0)
    first, second = (random.standard_normal((2, 30, 30)) * (random.random((2, 30, 30)) < 0.3)).astype(np.float32)
    factors, weights = random.random((30, 2)), {"a.long_term": 2, "b.long_term.rare": -1, "b.latest": 3}
    expected = np.array([2 * first * factors[:, 0] - second * factors[:, 1], 0 * first, 3 * second * factors[:, 0]])
    expected *= abs(expected).sum(axis=0) >= np.sort(abs(expected).sum(axis=0))[:, [-6]]
    table = merge_tables({"a": csr_array(first), "b": csr_array(second)}, 30, weights, factors, 6, Executor(2))
    merged = [csr_array((values, table.indices, table.indptr), (30, 30)).toarray() for values in table.data]
    np.testing.assert_allclose(merged, expected, atol=1e-5)
    assert all((np.diff(row) <= 0).all() for row in np.split(table.data[0], table.indptr[1:-1].astype(int)))


@pytest.mark.parametrize("objective", ["next", "any"])
def test_a_fit_of_several_blocks_does_not_depend_on_threads(monkeypatch, objective):
    monkeypatch.setattr(user_blocks, "BLOCK_ENTRIES", 5_000)
    monkeypatch.setattr(regression, "MAX_EXACT_ITEMS", 600)
    monkeypatch.setattr(regression, "CONTEXT_SIZE_BOUNDS", (300, 300))
    ratings = generate_ratings(1_300, 1_100, 0.02)
    times = np.random.default_rng(1).integers(1000, size=ratings.shape)
    one, several = (
        select_model("blend", build_training(ratings, times, thread_count, objective=objective)).model.item_weights
        for thread_count in (1, 3)
    )
    assert len(one.indices) > 100_000
    assert all(np.array_equal(*arrays) for arrays in zip(one, several, strict=True))


def test_damped_knn_puts_a_close_niche_item_before_one_that_everyone_has():
    ratings = np.zeros((200, 3))
    ratings[:10, 0], ratings[:, 1], ratings[:7, 2] = 5, 5, 5
    assert TRAINERS["damped_knn"].fit(build_training(ratings)).item_weights.indices[:2].tolist() == [2, 1]


def test_predicted_ratings_follow_the_item_the_user_and_their_taste():
    random = np.random.default_rng(0)
    agrees = np.equal.outer(np.arange(300) % 2, np.arange(60) % 2)
    true = 2.5 + random.uniform(-0.6, 0.6, (300, 1)) + random.uniform(-0.6, 0.6, 60) + agrees
    is_known = random.random(true.shape) < np.where(agrees, 0.7, 0.2)
    training, targets = build_training(true * is_known, neighbour_count=20), csr_array(true * ~is_known)
    predictions = fit_rating_predictor(training).predict(training.data.matrix, targets)
    assert np.sqrt(np.mean((predictions - targets.data) ** 2)) < 0.35  # biases alone cannot get below 0.5
