"""The order of each user's items. Age is counted in items, so it suits any pace of use."""

from typing import NamedTuple

import numpy as np

from pipelines.data.interactions import Interactions
from pipelines.kernels.row_sort import sort_rows

MICROSECONDS_PER_SECOND = 1_000_000
ORDER_SAMPLE_ENTRIES = 500_000


class Timeline(NamedTuple):
    """A user's items of one second tie, as those of a basket do. Items without a time tie as the oldest."""

    order: np.ndarray  # the entries, by user and then by time
    ages: np.ndarray  # by entry: how many of the user's items are later
    tie_sizes: np.ndarray  # by entry: the size of its tie, itself included


def build_timeline(indptr: np.ndarray, times: np.ndarray) -> Timeline:
    """Order each row of a CSR matrix by `times`."""
    return Timeline(*sort_rows(indptr, times, MICROSECONDS_PER_SECOND))


def has_order(data: Interactions) -> bool:
    """Return whether most users with three items or more got the last half of them in more than one second."""
    sample = data.sample_users(ORDER_SAMPLE_ENTRIES)
    indptr, lengths = sample.matrix.indptr, sample.history_lengths
    timeline = build_timeline(indptr, sample.times)
    last_entries = timeline.order[indptr[1:][lengths > 2] - 1]
    ends_in_order = 2 * timeline.tie_sizes[last_entries] <= lengths[lengths > 2]
    return bool(2 * ends_in_order.sum() > len(ends_in_order))
