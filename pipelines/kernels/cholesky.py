"""Cholesky solves in float32 that release the GIL, which the wrappers in `scipy.linalg` hold.

A matrix is C-ordered and symmetric. It may have padding columns on its right, and is overwritten.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import DTypeLike

from connectors.errors import TastebudError


@cache
def _load_routine(library: str, name: str, argument_count: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * argument_count)(address)


def _call_routine(library: str, name: str, *arguments: np.ndarray | str | int | float) -> None:
    """Call a Fortran routine, which takes every argument by reference."""
    dtypes: dict[type, DTypeLike] = {str: "S1", int: np.int32, float: np.float32}
    arrays = [value if isinstance(value, np.ndarray) else np.array([value], dtypes[type(value)]) for value in arguments]
    _load_routine(library, name, len(arrays))(*(array.ctypes.data for array in arrays))


def factorize_symmetric(matrix: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor of `matrix`. Raises TastebudError unless it is positive definite."""
    info = np.zeros(1, np.int32)
    _call_routine("lapack", "spotrf", "L", len(matrix), matrix, matrix.shape[1], info)
    if info[0] or not np.isfinite(matrix.diagonal()).all():
        raise TastebudError(
            f"The model could not be fitted: a matrix of order {len(matrix)} is not finite and positive definite "
            f'(LAPACK spotrf, info = {info[0]}). Check the data for extreme values, or set model = "item_knn".'
        )
    return matrix


def _solve_triangular(factor: np.ndarray, right_sides: np.ndarray, offset: int, transpose: str) -> None:
    """Solve in place with the part of `factor` from row and column `offset`."""
    count, size = right_sides.shape
    arguments = size - offset, count, 1.0, factor[offset:, offset:], factor.shape[1], right_sides[:, offset:], size
    _call_routine("blas", "strsm", "L", "L", transpose, "N", *arguments)


def solve_factorized(factor: np.ndarray, right_sides: np.ndarray, start: int = 0, *, is_partial: bool = False) -> None:
    """Replace each row of the contiguous `right_sides` by its solution.

    Args:
        start: How many leading columns of `right_sides` are zero, which saves up to half of the work.
        is_partial: Those columns of the solutions are not needed either.
    """
    _solve_triangular(factor, right_sides, start, "N")
    _solve_triangular(factor, right_sides, start if is_partial else 0, "T")
