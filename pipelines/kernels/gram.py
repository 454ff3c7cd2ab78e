"""The product of a sparse matrix's Gram matrix with a few dense columns, in one pass over its entries."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from pipelines.kernels.compiler import Intrinsic, allocate_on_stack, get_pointer, kernel
from pipelines.kernels.scratch import get_aligned_view
from pipelines.kernels.simd import broadcast_scalar, load_vector
from pipelines.kernels.sparse import CsrArrays

BLOCK_COLUMNS = 16  # float32 values: one cache line
FLOAT_VECTOR = ir.VectorType(ir.FloatType(), BLOCK_COLUMNS)


def multiply_by_gram(matrix: CsrArrays, columns: np.ndarray, repeat_count: int = 1) -> np.ndarray:
    """Multiply at most BLOCK_COLUMNS `columns` by `matrix.T @ matrix`, `repeat_count` times."""
    row_count, column_count = columns.shape
    memory = get_aligned_view(np.zeros((2 * row_count + 1) * BLOCK_COLUMNS, np.float32))
    source, target = memory[: 2 * row_count * BLOCK_COLUMNS].reshape(2, row_count, BLOCK_COLUMNS)
    source[:, :column_count] = columns
    for _ in range(repeat_count):
        target[:] = 0
        _add_gram_product(matrix, source, target)
        source, target = target, source
    return source[:, :column_count]


@intrinsic
def add_scaled_line(_: Context, sums: types.CPointer, line: types.CPointer, factor: types.Float) -> Intrinsic:
    """Add `factor` times the BLOCK_COLUMNS values at `line` to those at `sums`."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> None:
        factors = broadcast_scalar(builder, arguments[2], FLOAT_VECTOR)
        products = builder.fmul(load_vector(builder, arguments[1], FLOAT_VECTOR), factors)
        total = builder.fadd(load_vector(builder, arguments[0], FLOAT_VECTOR), products)
        builder.store(total, builder.bitcast(arguments[0], FLOAT_VECTOR.as_pointer()), align=1)

    return types.void(sums, line, types.float32), codegen


@kernel
def _add_gram_product(matrix: CsrArrays, source: np.ndarray, target: np.ndarray) -> None:
    sums = allocate_on_stack(np.float32, BLOCK_COLUMNS)
    for row in range(len(matrix.indptr) - 1):
        entries = range(matrix.indptr[row], matrix.indptr[row + 1])
        for lane in range(BLOCK_COLUMNS):
            sums[lane] = 0
        for entry in entries:
            add_scaled_line(sums, get_pointer(source, matrix.indices[entry] * BLOCK_COLUMNS), matrix.data[entry])
        for entry in entries:
            add_scaled_line(get_pointer(target, matrix.indices[entry] * BLOCK_COLUMNS), sums, matrix.data[entry])
