"""Finds duplicate rows, such as the 100,000 pages that only one user saved, which need not all be compared.

Duplicates tie in every list, so only the first k of them can be neighbours. The next one has the same list as all
later ones, and represents them. This makes quadratic work linear, with exact results.
"""

from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import kernel
from pipelines.kernels.sparse import CsrArrays

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class DuplicateGroups(NamedTuple):
    """Rows grouped by content and by `is_recommendable`. Row r's group is `members[starts[r]:ends[r]]`."""

    members: np.ndarray  # each group is in tie order
    starts: np.ndarray
    ends: np.ndarray
    offsets: np.ndarray  # by row: its index in `members`

    def find_representatives(self, is_recommendable: np.ndarray, k: int) -> np.ndarray:
        """Map each row to a row with the same top-`k` neighbours. A row that must be compared maps to itself."""
        return self.members[np.minimum(self.offsets, self.starts + k * is_recommendable)]


def group_duplicate_rows(rows: CsrArrays, is_recommendable: np.ndarray, tie_order: np.ndarray) -> DuplicateGroups:
    bits, hashes = rows._replace(data=rows.data.view(f"u{rows.data.itemsize}")), is_recommendable.astype(np.uint64)
    hash_rows(bits, hashes)
    members = tie_order[np.argsort(hashes[tie_order], kind="stable")]
    is_first = np.ones(len(members), bool)
    is_first[1:] = (np.diff(hashes[members]) != 0) | np.diff(is_recommendable[members])
    mark_collisions(bits, members, is_first)
    offsets = np.empty_like(members)
    offsets[members] = np.arange(len(members))
    boundaries, groups = np.append(np.flatnonzero(is_first), len(members)), np.cumsum(is_first)[offsets]
    return DuplicateGroups(members, boundaries[groups - 1], boundaries[groups], offsets)


@kernel
def hash_rows(rows: CsrArrays, hashes: np.ndarray) -> None:
    """Replace each seed in `hashes` by a 64-bit hash of that seed and its row. `rows.data` must be unsigned."""
    for row in range(len(hashes)):
        state = hashes[row]
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            state += (rows.indices[entry] + np.uint64(1)) * HASH_MULTIPLIER ^ rows.data[entry]
            state *= HASH_MULTIPLIER
            state ^= state >> np.uint64(32)
        hashes[row] = state


@kernel
def mark_collisions(rows: CsrArrays, members: np.ndarray, is_first: np.ndarray) -> None:
    """Start a new group at each member that differs from the previous one despite an equal hash."""
    indptr, indices, data = rows
    for index in range(1, len(members)):
        start, previous_start = indptr[members[index]], indptr[members[index - 1]]
        length = indptr[members[index] + 1] - start
        if is_first[index] or length != indptr[members[index - 1] + 1] - previous_start:
            is_first[index] = True
            continue
        for offset in range(length):
            first, second = start + offset, previous_start + offset
            is_first[index] |= (indices[first] != indices[second]) | (data[first] != data[second])
