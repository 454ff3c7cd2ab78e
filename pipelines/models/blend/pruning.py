"""Keeps the largest weights of dense blocks, and assembles them into one sparse table."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

SAMPLE_STRIDE = 37  # a prime, so that the sample is not confined to a few columns


class Entries(NamedTuple):
    values: np.ndarray
    sources: np.ndarray
    targets: np.ndarray


def prune_block(weights: np.ndarray, sources: np.ndarray, targets: np.ndarray, mean_count: float) -> Entries:
    """Keep about `mean_count` weights per target, by one threshold on their magnitude.

    `weights` is targets by sources. Negative weights stay too: they discount what several sources say alike.
    """
    magnitudes, threshold = np.abs(weights), 0
    if mean_count < len(sources):
        threshold = np.quantile(magnitudes.ravel()[::SAMPLE_STRIDE], 1 - mean_count / len(sources), method="lower")
    kept = np.flatnonzero(magnitudes > threshold)
    rows, columns = np.divmod(kept.astype(np.uint32), np.uint32(len(sources)))
    return Entries(weights.take(kept), sources.astype(np.int32)[columns], targets.astype(np.int32)[rows])


def join_blocks(blocks: Iterable[Entries], item_count: int) -> csr_array:
    """Return sources by targets. No two blocks may have the same target."""
    values, sources, targets = map(np.concatenate, zip(*blocks, strict=True))
    # Transposing a matrix with one row per entry groups by source without sorting within a row.
    by_source = csr_array((values, sources, np.arange(len(values) + 1, dtype=np.int32)), (len(values), item_count))
    by_source = by_source.tocsc()
    return csr_array((by_source.data, targets[by_source.indices], by_source.indptr), (item_count, item_count))
