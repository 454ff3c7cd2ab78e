"""Counts and sums of the interactions of each user or item."""

import numpy as np

from pipelines.kernels.compiler import kernel

TOTALS = np.dtype([("row_count", "i4"), ("rated_count", "i4"), ("like_count", "i4"), ("sum_of_squares", "f8")], True)


@kernel
def add_totals(
    keys: np.ndarray, values: np.ndarray, is_private: np.ndarray, neutral: float, is_count: bool, totals: np.ndarray
) -> None:
    """Add each row to `totals[key, is_private]`. An unrated value is NaN, and a count is squared as log(1 + count)."""
    for row in range(len(keys)):
        total, value = totals[keys[row], np.int64(is_private[row])], values[row]
        total.row_count += 1
        if not np.isnan(value):
            total.rated_count += 1
            total.like_count += value > neutral
            total.sum_of_squares += (np.log(1 + value) if is_count else value) ** 2
