"""Runs a pass over all entries on several threads, a few users at a time so that its temporary arrays stay small.

Such a pass costs less than sending the entries would, so it never runs on a cluster.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

BLOCK_ENTRIES = 200_000

Result = TypeVar("Result")


class UserBlock(NamedTuple):
    users: slice
    entries: slice
    indptr: np.ndarray  # of its users, from 0

    def compute_entry_users(self) -> np.ndarray:
        """Return the user key of each entry."""
        return np.repeat(np.arange(self.users.start, self.users.stop), np.diff(self.indptr))


def map_user_blocks(function: Callable[[UserBlock], Result], indptr: np.ndarray) -> Iterator[Result]:
    """Yield `function` of each block of the rows `indptr`, in order. There is at least one block."""
    starts = np.unique([0, *np.searchsorted(indptr, range(0, indptr[-1], BLOCK_ENTRIES))])
    blocks = [
        UserBlock(slice(start, end), slice(indptr[start], indptr[end]), indptr[start : end + 1] - indptr[start])
        for start, end in pairwise([*starts, len(indptr) - 1])
    ]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # a run sets Arrow's count to the dataset's `threads`
        yield from pool.map(function, blocks)


def run_user_blocks(function: Callable[[UserBlock], None], indptr: np.ndarray) -> None:
    """Call `function`, which writes its block's part of a result, for each block."""
    list(map_user_blocks(function, indptr))
