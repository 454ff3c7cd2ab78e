"""Scratch memory for kernels, which cannot allocate."""

import threading

import numpy as np

CACHE_LINE_BYTES = 64

_thread_buffers = threading.local()


def get_aligned_view(array: np.ndarray) -> np.ndarray:
    """Return the view of `array` that starts at its first cache line boundary."""
    return array[-array.ctypes.data % CACHE_LINE_BYTES // array.itemsize :]


def get_zeroed_buffer(size: int, dtype: type) -> np.ndarray:
    """Return this thread's buffer of `dtype`, which the caller must leave zeroed.

    It is reused because the page faults of newly allocated memory are slow.
    """
    buffers = vars(_thread_buffers)
    if len(buffers.get(dtype.__name__, ())) < size:
        buffers[dtype.__name__] = get_aligned_view(np.zeros(size + CACHE_LINE_BYTES, dtype))
    return buffers[dtype.__name__][:size]
