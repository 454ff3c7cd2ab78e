"""The decorators that compile kernels, and LLVM intrinsics for operations that Numba lacks."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from pipelines.kernels.cache import KernelCache

LANES = 64  # elements processed together: the bytes of a cache line, and the bits of a word

Pointer: TypeAlias = Any  # a C pointer; it exists only in compiled code, so it has no Python type
Intrinsic: TypeAlias = tuple[Signature, Callable[..., ir.Value | None]]


def compile_lazily(function: Any, *, has_python_wrapper: bool) -> Any:
    """Decorate `function` to be compiled on its first call, cached on disk and run without the GIL.

    It cannot allocate arrays: reference counting is off, because its atomic updates slow every call.
    """
    # Closures over different constants need different symbols, or one's cached code could be linked for another.
    function.__qualname__ += "".join(f"_{cell.cell_contents}" for cell in function.__closure__ or ())
    wrappers = {"no_cpython_wrapper": not has_python_wrapper, "no_cfunc_wrapper": True}
    dispatcher = njit(nogil=True, error_model="numpy", _nrt=False, **wrappers)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


kernel = partial(compile_lazily, has_python_wrapper=True)
# Only compiled code may call a subroutine. Omitting the wrapper that unboxes its arguments shortens compilation.
subroutine = partial(compile_lazily, has_python_wrapper=False)
# For a part of an inner loop: it is merged into the caller, so that constants fold and the loop can be vectorised.
inlined = njit(inline="always", error_model="numpy")


@inlined
def make_bit(lane: int, is_set: bool) -> Any:
    return np.int64(is_set) << lane


@intrinsic(prefer_literal=True)
def allocate_on_stack(_: Context, dtype: types.NumberClass, size: types.IntegerLiteral) -> Intrinsic:
    """Return a pointer to `size` uninitialised numbers. Unlike an array's, they can stay in vector registers."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> ir.Value:
        return cgutils.alloca_once(builder, context.get_data_type(dtype.dtype), size=size.literal_value)

    return types.CPointer(dtype.dtype)(dtype, size), codegen


@intrinsic
def get_pointer(_: Context, array: types.Array, offset: types.Integer) -> Intrinsic:
    """Return a pointer to `array[offset]`. Indexing it skips the negative-index check, which prevents vectorising."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> ir.Value:
        return builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), codegen


@intrinsic
def find_lowest_bit(_: Context, bits: types.Integer) -> Intrinsic:
    """Return the index of the lowest set bit of `bits`, which must not be 0."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> ir.Value:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), codegen


@intrinsic
def prefetch(_: Context, pointer: types.CPointer) -> Intrinsic:
    """Start loading the cache line at `pointer`, which may be out of bounds."""

    def codegen(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: tuple) -> None:
        address = builder.bitcast(arguments[0], cgutils.voidptr_t)
        is_write, locality, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        function_type = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, is_write, locality, is_data])

    return types.void(pointer), codegen
