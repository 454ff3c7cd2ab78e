"""The `walk`, `forward` and `backward` components: each item's largest co-occurrence counts."""

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Interactions
from pipelines.kernels.cooccurrence import Sequences, Window, select_top_pairs
from pipelines.kernels.executor import Executor
from pipelines.kernels.top_k import Ranking, allocate_buffers, finalize_buffers, join_rankings

MAX_POSTINGS = 500  # a sample of this many users shows the most frequent companions of an item


def count_top_pairs(data: Interactions, sequences: Sequences, window: Window, k: int, executor: Executor) -> csr_array:
    """Return each item's `k` largest pair counts, divided by the geometric mean of the two items' user counts."""
    counts, sequences = data.item_user_counts, sample_postings(sequences)
    tie_order = np.argsort(-counts, kind="stable").astype(np.int32)
    scales = ((counts + 2.0) ** -0.5).astype(np.float32)
    inputs = executor.broadcast((sequences, window, np.argsort(tie_order).astype(np.uint32), scales[tie_order]))
    sampled_counts = np.minimum(counts, MAX_POSTINGS)
    ranges = executor.split_rows(sampled_counts, k)
    parts = executor.map(select_pair_block, ((inputs, start, end, k) for start, end in ranges), len(ranges), "Counting")
    ranking = join_rankings(parts, len(counts), k)
    row_scales = (scales * counts / np.maximum(sampled_counts, 1)).astype(np.float32)
    values = ranking.scores.astype(np.float32) * np.repeat(row_scales, ranking.lengths)
    return ranking._replace(scores=values, indices=tie_order[ranking.indices]).to_csr(len(counts))


def sample_postings(sequences: Sequences) -> Sequences:
    """Keep at most MAX_POSTINGS evenly spaced postings of each item."""
    counts = np.diff(sequences.posting_indptr).astype(np.int64)
    frequent_items = np.flatnonzero(counts > MAX_POSTINGS)
    # Every second part holds the postings of one frequent item.
    parts = np.split(sequences.postings, sequences.posting_indptr[np.add.outer(frequent_items, (0, 1)).ravel()])
    parts[1::2] = [part[np.arange(MAX_POSTINGS) * len(part) // MAX_POSTINGS] for part in parts[1::2]]
    indptr = np.cumulative_sum(np.minimum(counts, MAX_POSTINGS), dtype=np.uint64, include_initial=True)
    return sequences._replace(posting_indptr=indptr, postings=np.concatenate(parts))


def select_pair_block(
    inputs: tuple[Sequences, Window, np.ndarray, np.ndarray], start: int, end: int, k: int
) -> Ranking:
    sequences, window, columns, scales = inputs
    spans = np.empty((int(np.diff(sequences.posting_indptr[start : end + 1]).max(initial=0)), 2), np.int64)
    buffers = allocate_buffers(end - start, k)
    select_top_pairs(sequences, window, start, columns, scales, np.zeros(len(scales), np.float32), spans, buffers)
    return finalize_buffers(buffers)
