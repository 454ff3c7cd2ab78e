"""The four similarity measures: the sums that each accumulates over shared columns, and its final formula.

The similarity macros in sql/public compute the same for one pair, and property tests compare the two.
"""

import numpy as np

from pipelines.kernels.compiler import Pointer, inlined

EUCLIDEAN, PEARSON, JACCARD, COSINE = range(4)
MEASURES = {"euclidean": EUCLIDEAN, "pearson": PEARSON, "jaccard": JACCARD, "cosine": COSINE}
# The number of sums per pair. The first sum is always the overlap.
SUM_COUNTS = {EUCLIDEAN: 2, PEARSON: 6, JACCARD: 1, COSINE: 2}
# Similarities are rounded, so that mathematically equal ones tie whatever the order of summation.
DECIMALS = 12
MAX_ROUNDING_ERROR = 10.0**-DECIMALS


@inlined
def accumulate_column(
    measure: int, sums: Pointer, index: int, stride: int, a: float, b: float, is_shared: bool
) -> None:
    """Add one column's values to `sums[index]`, `sums[index + stride]`, ... without branching on `is_shared`."""
    sums[index] += is_shared
    if measure == COSINE:
        sums[index + stride] += a * b if is_shared else 0
    elif measure == EUCLIDEAN:
        sums[index + stride] += (a - b) * (a - b) if is_shared else 0
    elif measure == PEARSON:
        sums[index + stride] += a * b if is_shared else 0
        sums[index + 2 * stride] += a if is_shared else 0
        sums[index + 3 * stride] += b if is_shared else 0
        sums[index + 4 * stride] += a * a if is_shared else 0
        sums[index + 5 * stride] += b * b if is_shared else 0


@inlined
def compute_similarity(
    measure: int, sums: Pointer, index: int, stride: int, scale_a: float, scale_b: float, unit: float
) -> float:
    """Apply the final formula. A row's scale is its length for Jaccard, and the inverse of its norm for cosine."""
    overlap = sums[index]
    if measure == JACCARD:
        return overlap / (scale_a + scale_b - overlap)
    if measure == COSINE:
        return sums[index + stride] * (scale_a * scale_b)
    if measure == EUCLIDEAN:
        return 1 / (1 + unit * np.sqrt(sums[index + stride]))
    sum_a, sum_b = sums[index + 2 * stride], sums[index + 3 * stride]
    variance_a = overlap * sums[index + 4 * stride] - sum_a * sum_a
    variance_b = overlap * sums[index + 5 * stride] - sum_b * sum_b
    covariance = overlap * sums[index + stride] - sum_a * sum_b
    return covariance / np.sqrt(variance_a * variance_b) if (variance_a > 0) & (variance_b > 0) else 0.0


@inlined
def round_similarity(similarity: float) -> float:
    return np.rint(similarity * 10.0**DECIMALS) / 10.0**DECIMALS + 0.0  # adding zero turns -0 into 0


@inlined
def apply_shrinkage(similarity: float, overlap: float, shrinkage: float) -> float:
    return similarity * (overlap / (overlap + shrinkage))


def remove_shrinkage(scores: np.ndarray, overlaps: np.ndarray, shrinkage: float) -> np.ndarray:
    """Return the similarities that `apply_shrinkage` turned into `scores`."""
    return np.round(scores / (overlaps / (overlaps + shrinkage)), DECIMALS)
