"""Three users and six items, worked by hand.

user  list     relevant
0     1, 2, 3  2, 5     a hit at rank 2
1     1, 4     1        a hit at rank 1
2     1        none     not measured
"""

from math import log2, sqrt

import numpy as np
import pytest
from scipy.sparse import csr_array

from pipelines.evaluation import metrics
from pipelines.kernels.top_k import Ranking

LISTS = Ranking(np.array([3, 2, 1]), np.zeros(6), np.array([1, 2, 3, 1, 4, 1]), np.zeros(6))
RELEVANT = csr_array(np.array([[0, 0, 1, 0, 0, 1], [0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0]]))


def test_ndcg_and_recall():
    result = metrics.compute_accuracy(LISTS, RELEVANT)
    assert result["ndcg@10"] == pytest.approx([0.63093 / 1.63093, 1], abs=1e-5)
    assert result["recall@10"].tolist() == [0.5, 1]


def test_ten_hits_are_perfect_however_many_are_relevant():
    lists = Ranking(np.array([10]), np.zeros(10), np.arange(10), np.zeros(10))
    result = metrics.compute_accuracy(lists, csr_array(np.ones((1, 20))))
    assert (result["ndcg@10"][0], result["recall@10"][0]) == pytest.approx((1, 0.5))


def test_coverage():
    assert metrics.estimate_coverage(LISTS, 6).value == 4 / 6


def test_novelty():
    # With the user that it is listed for, item 1 would have all three users, item 2 two, and items 3 and 4 one.
    by_user = [(0 + log2(3 / 2) + log2(3)) / 3, (0 + log2(3)) / 2, 0]
    assert metrics.estimate_novelty(LISTS, np.array([3, 2, 1, 0, 0, 0]), 3).value == pytest.approx(sum(by_user) / 3)


def test_rmse_is_over_ratings_and_not_over_users():
    actual = csr_array(np.array([[4.0, 2, 5], [0, 0, 0], [0, 1, 0]]))
    result = metrics.estimate_rmse(np.array([3.0, 2, 3, 4]), actual)
    assert result.value == pytest.approx(sqrt((1 + 0 + 4 + 9) / 4))
    assert result.low < result.value < result.high


def test_an_interval_is_students():
    # The mean is 5 and its standard error 1.291; t is 3.182 for three degrees of freedom.
    assert metrics.estimate_mean(np.array([2.0, 4, 6, 8])) == pytest.approx((5, 0.891, 9.109), abs=1e-3)
    assert metrics.estimate_mean(np.array([2.0])) == (2, None, None)


def test_a_lift_is_paired_by_user():
    baseline = np.array([0.1, 0.5, 0.9])
    assert metrics.estimate_lift(1.5 * baseline, baseline) == pytest.approx((0.5, 0.5, 0.5))
    lift = metrics.estimate_lift(1.5 * baseline[::-1], baseline)
    assert lift.low < 0 < lift.value < lift.high
    assert metrics.estimate_lift(baseline, 0 * baseline) is None
