"""Checks that a peer's result equals tastebud's, before their times are compared."""

import numpy as np
from scipy.sparse import coo_array, csr_array

MAX_CHECKED_ROWS = 1_000
TOLERANCE = 2e-4  # peers accumulate in float32


def find_disagreement(
    actual: csr_array, expected: coo_array, rows: np.ndarray, k: int, *, has_self: bool
) -> str | None:
    """Describe a difference in the top `k` of a sample of `rows`, if any. Ties at the cut-off may differ."""
    checked_rows = np.random.default_rng(0).permutation(rows)[:MAX_CHECKED_ROWS]
    expected = expected.tocoo()
    mask = np.isin(expected.row, checked_rows) & (expected.data > 0) & ((expected.row != expected.col) | (not has_self))
    expected = csr_array((expected.data[mask], (expected.row[mask], expected.col[mask])), actual.shape)
    for row in checked_rows:
        actual_scores, expected_scores = get_row_scores(actual, row), get_row_scores(expected, row)
        actual_best, expected_best = (
            sorted([*scores.values(), *[0] * k], reverse=True)[:k] for scores in (actual_scores, expected_scores)
        )
        margin = TOLERANCE * max(actual_best[0], 1)
        if not np.allclose(actual_best, expected_best, rtol=0, atol=margin):
            return f"row {row} has the scores {actual_best} in tastebud and {expected_best} in the peer"
        for column, score in expected_scores.items():
            if score > actual_best[-1] + margin and abs(actual_scores.get(column, 0) - score) > margin:
                return f"row {row} gives {column} the score {actual_scores.get(column)}, not {score}"
    return None


def get_row_scores(matrix: csr_array, row: int) -> dict[int, float]:
    entries = slice(*matrix.indptr[row : row + 2])
    return dict(zip(matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True))
