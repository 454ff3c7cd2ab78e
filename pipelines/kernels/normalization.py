"""Row normalisation of sparse matrices."""

import numpy as np
from scipy.sparse import csr_array, diags_array


def normalize_rows(matrix: csr_array) -> csr_array:
    """Return a copy of the floating-point `matrix` in which every non-zero row has a Euclidean norm of 1."""
    squares = matrix.power(2).sum(axis=1)
    return diags_array(np.where(squares > 0, squares, 1) ** -0.5, dtype=matrix.dtype) @ matrix
