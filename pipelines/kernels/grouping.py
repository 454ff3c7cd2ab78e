"""An in-place counting sort that computes each row's destination and moves no rows."""

import numpy as np

from pipelines.kernels.compiler import kernel


def convert_keys_to_positions(keys: np.ndarray, count: int) -> np.ndarray:
    """Overwrite each of `keys`, all below `count`, with its index in a stable sort. Return the groups' indptr."""
    indptr = np.zeros(count + 2, np.int32)
    _assign_positions(keys.view(np.uint32), indptr)
    return indptr[:-1]


@kernel
def _assign_positions(keys: np.ndarray, indptr: np.ndarray) -> None:
    # Counts are offset by 2, so that the cursor of a key, offset by 1, ends at the start of the next key.
    for row in range(len(keys)):
        indptr[keys[row] + 2] += 1
    for index in range(2, len(indptr)):
        indptr[index] += indptr[index - 1]
    for row in range(len(keys)):
        key = keys[row]
        keys[row] = indptr[key + 1]
        indptr[key + 1] += 1
