"""Sparse matrices in the form that kernels take."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import kernel


class CsrArrays(NamedTuple):
    """A CSR matrix. `indptr` and `indices` are unsigned, so that Numba omits its negative-index checks."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray


def get_csr_arrays(matrix: csr_array) -> CsrArrays:
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return CsrArrays(matrix.indptr.astype(np.uint64), indices, matrix.data)


def replace_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix that shares the structure of `matrix` and stores `values`, explicit zeros included."""
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def select_entries(matrix: csr_array, mask: np.ndarray) -> csr_array:
    """Return a matrix of the same shape with the entries where `mask` is true, explicit zeros included."""
    counts = np.zeros(len(mask) + 1, matrix.indptr.dtype)
    counts[1:] = mask
    indptr = np.cumsum(counts, out=counts)[matrix.indptr]
    return type(matrix)((matrix.data[mask], matrix.indices[mask], indptr), shape=matrix.shape)


def count_column_entries(matrix: csr_array, is_counted: np.ndarray) -> np.ndarray:
    """Count each column's entries where `is_counted`. `np.bincount` would first widen both arrays to 64 bits."""
    counts = np.zeros(matrix.shape[1], np.int64)
    _add_counts(counts, get_csr_arrays(matrix).indices, is_counted)
    return counts


@kernel
def _add_counts(counts: np.ndarray, indices: np.ndarray, is_counted: np.ndarray) -> None:
    for entry in range(len(indices)):
        counts[indices[entry]] += is_counted[entry]


def take_values(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `values[indices]` for uint32 `indices`, which NumPy would first widen to 64 bits."""
    result = np.empty(len(indices), values.dtype)
    _take_values(values, indices, result)
    return result


@kernel
def _take_values(values: np.ndarray, indices: np.ndarray, result: np.ndarray) -> None:
    for entry in range(len(indices)):
        result[entry] = values[indices[entry]]
