"""Numba kernels for the loops that SQL is too slow for, and the executor that runs them in blocks."""
