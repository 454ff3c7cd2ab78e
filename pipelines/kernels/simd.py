"""Vector operations that LLVM's auto-vectoriser does not find, written in portable IR."""

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from pipelines.kernels.compiler import LANES, Intrinsic

WORDS = LANES // 2  # the 16-bit words of a cache line
BYTE_VECTOR, WORD_VECTOR = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.IntType(16), WORDS)


def load_vector(builder: ir.IRBuilder, pointer: ir.Value, vector_type: ir.VectorType) -> ir.Value:
    return builder.load(builder.bitcast(pointer, vector_type.as_pointer()), align=1)


def broadcast_scalar(builder: ir.IRBuilder, value: ir.Value, vector_type: ir.VectorType) -> ir.Value:
    vector = builder.insert_element(vector_type(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), vector_type.count)(0))


def add_vector(builder: ir.IRBuilder, pointer: ir.Value, vector: ir.Value) -> None:
    total = builder.add(load_vector(builder, pointer, vector.type), vector)
    builder.store(total, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


@intrinsic
def count_nonzero_bytes(_: Context, counts: types.CPointer, line: types.CPointer) -> Intrinsic:
    """Add 1 to each of the 64 bytes at `counts` whose byte at `line` is positive."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> None:
        is_positive = builder.icmp_signed(">", load_vector(builder, arguments[1], BYTE_VECTOR), BYTE_VECTOR(0))
        add_vector(builder, arguments[0], builder.zext(is_positive, BYTE_VECTOR))

    return types.void(counts, line), codegen


@intrinsic
def add_byte_products(
    _: Context, sums: types.CPointer, high_sums: types.CPointer, line: types.CPointer, factor: types.Integer
) -> Intrinsic:
    """Multiply the 64 bytes at `line` by `factor` as 32 words. No product may exceed 255.

    Adds each word to `sums`, modulo 2**16, and its high byte to `high_sums`. The sum of the low bytes is then
    `sums - 256 * high_sums`, so no byte is ever widened.
    """

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> None:
        factors = broadcast_scalar(builder, arguments[3], WORD_VECTOR)
        products = builder.mul(load_vector(builder, arguments[2], WORD_VECTOR), factors)
        add_vector(builder, arguments[0], products)
        add_vector(builder, arguments[1], builder.lshr(products, WORD_VECTOR(8)))

    return types.void(sums, high_sums, line, types.uint16), codegen


@intrinsic
def find_positive_lanes(_: Context, values: types.CPointer) -> Intrinsic:
    """Return the bit mask of the positive numbers among the 64 float32 `values`."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> ir.Value:
        vector_type = ir.VectorType(ir.FloatType(), LANES)
        is_positive = builder.fcmp_ordered(">", load_vector(builder, arguments[0], vector_type), vector_type(0.0))
        return builder.bitcast(is_positive, ir.IntType(LANES))

    return types.int64(values), codegen


@intrinsic
def has_lane_at_least(_: Context, values: types.CPointer, minimum: types.Float) -> Intrinsic:
    """Return whether any of the 64 float64 `values` is at least `minimum`."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> ir.Value:
        vector_type, mask_type = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(LANES)
        minima = broadcast_scalar(builder, arguments[1], vector_type)
        is_reached = builder.fcmp_ordered(">=", load_vector(builder, arguments[0], vector_type), minima)
        return builder.icmp_unsigned("!=", builder.bitcast(is_reached, mask_type), mask_type(0))

    return types.boolean(values, types.float64), codegen
