"""Converts a matrix to the cheapest values that give the same similarities."""

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import kernel
from pipelines.kernels.measures import COSINE, EUCLIDEAN, JACCARD
from pipelines.kernels.sparse import replace_values

MAX_MULTIPLE = 20  # of the unit; beyond it, 16-bit sums overflow too soon for dense blocks to be faster


def encode_rows(matrix: csr_array, measure: int) -> tuple[csr_array, float]:
    """Return `matrix` (CSR or CSC) as CSR with one more, empty, row for padding; and the unit of its values."""
    values, unit = (np.ones(matrix.nnz, np.int8), 1.0) if measure == JACCARD else convert_to_multiples(matrix.data)
    rows = replace_values(matrix, values).tocsr()
    indptr, data = np.append(rows.indptr, rows.indptr[-1]), rows.data
    single_entries = indptr[:-1][np.diff(indptr) == 1]
    if measure not in (JACCARD, EUCLIDEAN) and len(single_entries):
        # Only the sign of a row's sole value matters, so more rows become duplicates.
        data = data.copy() if np.shares_memory(data, matrix.data) else data
        data[single_entries] = np.sign(data[single_entries])
    return csr_array((data, rows.indices, indptr), shape=(rows.shape[0] + 1, rows.shape[1])), unit


def convert_to_multiples(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Return int8 multiples and their unit if that is lossless, as for half stars; otherwise floats and 1."""
    values, multiples = values.astype(float, copy=False), np.empty(len(values), np.int8)
    first_magnitude = abs(float(values[0])) if len(values) else 1.0
    for unit in (first_magnitude or 1.0, 1.0, 0.5, 0.25):
        if try_unit(values, unit, multiples):
            return multiples, unit
    return values, 1.0


def compute_scales(rows: csr_array, measure: int) -> np.ndarray:
    """Return the scale of each row, as `compute_similarity` takes it."""
    scales = np.diff(rows.indptr).astype(float)
    if measure == COSINE:
        invert_norms(rows.indptr.astype(np.uint64), rows.data, scales)
    return scales


@kernel
def try_unit(values: np.ndarray, unit: float, multiples: np.ndarray) -> bool:
    for index in range(len(values)):
        multiple = np.rint(values[index] * (1 / unit))
        if multiple * unit != values[index] or abs(multiple) > MAX_MULTIPLE:
            return False
        multiples[index] = multiple
    return True


@kernel
def invert_norms(indptr: np.ndarray, data: np.ndarray, inverses: np.ndarray) -> None:
    for row in range(len(inverses)):
        squared_norm = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            squared_norm += data[entry] * data[entry]
        inverses[row] = 1 / np.sqrt(squared_norm) if squared_norm else 0
