"""The metrics of a model's lists and ratings, each with a 95% confidence interval over users."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from pipelines.kernels.top_k import Ranking

LIST_LENGTH = 10
NDCG, RECALL = f"ndcg@{LIST_LENGTH}", f"recall@{LIST_LENGTH}"
DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


def mark_hits(lists: Ranking, relevant: csr_array) -> np.ndarray:
    """Return, by entry of `lists`, whether the same row of `relevant` has its item."""
    row_count, item_count = relevant.shape
    relevant_pairs = np.repeat(np.arange(row_count), np.diff(relevant.indptr)) * item_count + relevant.indices
    return np.isin(lists.compute_row_indices() * np.int64(item_count) + lists.indices, relevant_pairs)


def compute_ideal_gains(relevant_counts: np.ndarray) -> np.ndarray:
    return np.cumsum(DISCOUNTS)[np.minimum(relevant_counts, LIST_LENGTH) - 1]


def compute_accuracy(lists: Ranking, relevant: csr_array) -> dict[str, np.ndarray]:
    """Return NDCG and recall for each row with a relevant item. The lists are at most LIST_LENGTH long."""
    rows, counts, is_hit = lists.compute_row_indices(), np.diff(relevant.indptr), mark_hits(lists, relevant)
    gains = np.bincount(rows, is_hit * DISCOUNTS[lists.compute_ranks() - 1], len(counts))[counts > 0]
    hit_counts, counts = np.bincount(rows, is_hit, len(counts))[counts > 0], counts[counts > 0]
    return {NDCG: gains / compute_ideal_gains(counts), RECALL: hit_counts / counts}


def estimate_coverage(lists: Ranking, catalogue_size: int) -> Estimate:
    """Return the share of items in any list. Its error is a jackknife's, from the items that only one list has."""
    appearances = np.bincount(lists.indices)
    unique_counts = np.bincount(lists.compute_row_indices(), appearances[lists.indices] == 1, len(lists.lengths))
    unique_counts = unique_counts[lists.lengths > 0]
    losses = unique_counts * len(unique_counts) / max(catalogue_size, 1)
    return build_estimate(np.count_nonzero(appearances) / max(catalogue_size, 1), losses, maximum=1)


def estimate_novelty(lists: Ranking, item_user_counts: np.ndarray, user_count: int) -> Estimate:
    """Return the mean of -log2 of the share of users who have a listed item, counting the user it is listed for."""
    bits = np.log2(user_count / (item_user_counts[lists.indices] + 1))
    sums, has_list = np.bincount(lists.compute_row_indices(), bits, len(lists.lengths)), lists.lengths > 0
    return estimate_mean(sums[has_list] / lists.lengths[has_list])


def estimate_rmse(predicted: np.ndarray, actual: csr_array) -> Estimate:
    """Return the error over all ratings. One user's errors are correlated, so the interval counts users."""
    counts, squares = np.diff(actual.indptr), (predicted - actual.data) ** 2
    sums = np.bincount(np.repeat(np.arange(len(counts)), counts), squares)[np.flatnonzero(counts)]
    counts = counts[counts > 0]
    value, low, high = build_estimate(squares.mean(), (sums - squares.mean() * counts) / counts.mean())
    return Estimate(value**0.5, low and low**0.5, high and high**0.5)


def estimate_lift(values: np.ndarray, baseline: np.ndarray) -> Estimate | None:
    """Return the relative gain of the mean of `values` over that of `baseline`, paired by user; None if that is 0."""
    if not baseline.any():
        return None
    ratio = values.mean() / baseline.mean()
    _, low, high = build_estimate(ratio, (values - ratio * baseline) / baseline.mean())
    return Estimate(float(ratio - 1), None if low is None else low - 1, None if high is None else high - 1)


def estimate_mean(samples: np.ndarray, maximum: float = np.inf) -> Estimate:
    return build_estimate(samples.sum() / max(len(samples), 1), samples, maximum)


def build_estimate(value: float, samples: np.ndarray, maximum: float = np.inf) -> Estimate:
    """Return `value` with the margin of error of the mean of `samples`, clipped to the range from 0 to `maximum`."""
    if len(samples) < 2:
        return Estimate(float(value), None, None)
    margin = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples))
    return Estimate(float(value), float(max(value - margin, 0)), float(min(value + margin, maximum)))
