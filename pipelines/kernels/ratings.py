"""The loops behind `predicted_rating`. `internal.rank_items` has the same computation in SQL."""

import numpy as np

from pipelines.kernels.compiler import inlined, kernel
from pipelines.kernels.sparse import CsrArrays

# Each is a pseudo-count of ratings with no residual, so that a few real ratings change an estimate little.
ITEM_DAMPING, USER_DAMPING, NEIGHBOUR_DAMPING = 3, 5, 1.5


@inlined
def compute_user_bias(ratings: CsrArrays, user: int, baselines: np.ndarray) -> float:
    excess = 0.0
    for entry in range(ratings.indptr[user], ratings.indptr[user + 1]):
        excess += ratings.data[entry] - baselines[ratings.indices[entry]]
    return excess / (ratings.indptr[user + 1] - ratings.indptr[user] + USER_DAMPING)


@kernel
def add_unbiased_ratings(ratings: CsrArrays, baselines: np.ndarray, sums: np.ndarray) -> None:
    """Add each rating, minus its user's bias, to `sums[item]`."""
    for user in range(len(ratings.indptr) - 1):
        bias = compute_user_bias(ratings, user, baselines)
        for entry in range(ratings.indptr[user], ratings.indptr[user + 1]):
            sums[ratings.indices[entry]] += ratings.data[entry] - bias


@kernel
def predict_rows(
    ratings: CsrArrays,
    baselines: np.ndarray,
    neighbours: CsrArrays,
    targets: CsrArrays,
    residuals: np.ndarray,
    is_rated: np.ndarray,
) -> None:
    """Write to `targets.data` the baseline, plus the user's bias, plus their mean residual on the item's neighbours.

    `residuals` and `is_rated` are zero by item.
    """
    for user in range(len(targets.indptr) - 1):
        bias = compute_user_bias(ratings, user, baselines)
        history = range(ratings.indptr[user], ratings.indptr[user + 1])
        for entry in history:
            item = ratings.indices[entry]
            residuals[item], is_rated[item] = ratings.data[entry] - baselines[item] - bias, 1
        for target in range(targets.indptr[user], targets.indptr[user + 1]):
            item, residual_sum, weight_sum = targets.indices[target], 0.0, NEIGHBOUR_DAMPING
            for entry in range(neighbours.indptr[item], neighbours.indptr[item + 1]):
                other, weight = neighbours.indices[entry], neighbours.data[entry]
                residual_sum += weight * residuals[other]
                weight_sum += weight * is_rated[other]
            targets.data[target] = baselines[item] + bias + residual_sum / weight_sum
        for entry in history:
            residuals[ratings.indices[entry]] = is_rated[ratings.indices[entry]] = 0
