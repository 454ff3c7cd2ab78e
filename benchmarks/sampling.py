"""Times a peer on a sample of its rows, where all of them would take too long.

Every peer computes each row on its own, so its time is a fixed part plus a sum over rows, and only the sum
is scaled. It is scaled from CPU seconds as if the threads divided it perfectly, which favours the peer.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from benchmarks.peers import Peer
from benchmarks.timing import Timing, time_call

SAMPLE_CPU_SECONDS = 1.0
SAMPLE_ATTEMPTS = 200


class Trial(NamedTuple):
    """A peer's time for all rows, and its result for those that it computed."""

    timing: Timing
    rows: np.ndarray
    result: coo_array


def time_all_rows(peer: Peer, row_count: int) -> Trial:
    rows = np.arange(row_count, dtype=np.int32)
    timing, result = time_call(lambda: peer.prepare()(rows))
    return Trial(timing, rows, result)


def time_sample(peer: Peer, work: np.ndarray, threads: int) -> Trial:
    """`work` is the number of products in each row. The sample grows until it takes SAMPLE_CPU_SECONDS."""
    if work.sum() < peer.throughput / 2:
        return time_all_rows(peer, len(work))
    preparation, compute = time_call(peer.prepare)
    fixed, _ = time_call(lambda: compute(np.argmin(work, keepdims=True).astype(np.int32)))
    fraction = min(peer.throughput * SAMPLE_CPU_SECONDS / work.sum(), 0.05)
    while fraction < 0.5:
        rows = sample_typical_rows(work, fraction)
        timing, result = time_call(lambda: compute(rows))  # noqa: B023
        seconds, min_seconds = timing.cpu - fixed.cpu, max(SAMPLE_CPU_SECONDS, fixed.cpu)
        if seconds >= min_seconds:
            cpu = seconds * len(work) / len(rows)
            wall = cpu / threads if peer.is_threaded else cpu
            return Trial(Timing(*np.sum([preparation, fixed, (wall, cpu)], axis=0)), rows, result)
        fraction *= 1.5 * min_seconds / max(seconds, min_seconds / 8)
    return time_all_rows(peer, len(work))


def sample_typical_rows(work: np.ndarray, fraction: float) -> np.ndarray:
    """Return the random sample whose mean work is nearest the overall mean, since a few rows dominate it."""
    rng, size = np.random.default_rng(0), max(round(len(work) * fraction), 20)
    samples = (rng.choice(len(work), size, replace=False) for _ in range(SAMPLE_ATTEMPTS))
    mean = work.mean()
    return np.sort(min(samples, key=lambda rows: abs(work[rows].mean() - mean))).astype(np.int32)
