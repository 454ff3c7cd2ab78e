"""Users' histories and windows, as the co-occurrence kernels take them."""

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Interactions
from pipelines.data.preferences import compute_training_weights
from pipelines.data.timeline import build_timeline
from pipelines.data.user_blocks import UserBlock, map_user_blocks, run_user_blocks
from pipelines.kernels.cooccurrence import Sequences, Window

# A long history is cut into sessions, of the greatest length that keeps the number of pairs under a limit.
SESSION_LENGTHS = (1024, 512, 256, 128, 64, 32)
LENGTH_EXPONENT = 0.6
MAX_WINDOW = 40  # items
MAX_TIE_SIZE = 100  # more items in one second are an import, whose order means nothing
TIE_WEIGHT = 0.5  # an item of the same second is as likely to be earlier as later


class SequenceBuilder:
    """Builds `Sequences` that share one order of the entries and one index by item."""

    def __init__(self, data: Interactions, uses_order: bool) -> None:
        matrix, lengths = data.matrix, data.history_lengths
        self._data, self._uses_order = data, uses_order
        square_sum = sum(map_user_blocks(lambda block: np.square(self._weigh_block(block)).sum(), matrix.indptr))
        self._root_mean_square = np.sqrt(square_sum / matrix.nnz) or 1
        damping = (lengths + 10.0) ** -LENGTH_EXPONENT
        self._user_factors = np.sqrt(damping * lengths.sum() / (damping @ lengths))
        self._user_gaps = 2 * MAX_WINDOW * np.cumsum(lengths > 0)

        self._items, self._positions = np.empty(matrix.nnz, np.uint32), np.empty(matrix.nnz * uses_order, np.int32)
        self._session_weights = np.empty(matrix.nnz, np.float32)
        self._ordered_weights = np.empty(matrix.nnz * uses_order, np.float32)
        run_user_blocks(self._fill_block, matrix.indptr)
        entries = np.arange(matrix.nnz, dtype=np.int32)
        by_item = csr_array((entries, self._items.view(np.int32), matrix.indptr), matrix.shape).tocsc()
        self._postings = by_item.indptr.astype(np.uint64), by_item.data.view(np.uint32)

    def build_sessions(self, max_pairs: float = np.inf) -> Sequences:
        """A pair within a session counts by its history's length to the power of `-LENGTH_EXPONENT`."""
        sizes = compute_session_sizes(self._data.history_lengths, max_pairs)
        sessions = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        indptr = np.cumulative_sum(sizes, include_initial=True)
        return Sequences(self._items, self._session_weights, sessions, indptr, *self._postings)

    def build_ordered(self) -> Sequences:
        """Positions count half items, since a tie stands at the middle of its entries. It needs `uses_order`."""
        return Sequences(self._items, self._ordered_weights, self._positions, np.empty(0, np.int64), *self._postings)

    def _weigh_block(self, block: UserBlock) -> np.ndarray:
        return compute_training_weights(self._data.matrix.data[block.entries], self._data.scale)

    def _fill_block(self, block: UserBlock) -> None:
        entries, users = block.entries, block.compute_entry_users()
        items, weights = self._data.matrix.indices[entries], self._weigh_block(block) / self._root_mean_square
        if self._uses_order:
            order, ages, tie_sizes = build_timeline(block.indptr, self._data.times[entries])
            items, weights, ages, tie_sizes = items[order], weights[order], ages[order], tie_sizes[order]
            is_import = tie_sizes > MAX_TIE_SIZE
            middles = 2 * (self._data.matrix.indptr[users + 1] - ages) - tie_sizes - 1
            positions = np.where(is_import, 2 * np.arange(entries.start, entries.stop), middles)
            self._positions[entries] = positions + self._user_gaps[users]
            self._ordered_weights[entries] = weights * ~is_import
        self._items[entries], self._session_weights[entries] = items, weights * self._user_factors[users]


def compute_session_sizes(lengths: np.ndarray, max_pairs: float) -> np.ndarray:
    """Cut histories of these `lengths` into equal sessions, and return the size of each."""
    limits = (limit for limit in SESSION_LENGTHS if lengths @ np.minimum(lengths, float(limit)) <= max_pairs)
    counts = -(-lengths // next(limits, SESSION_LENGTHS[-1]))
    indices = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return (np.repeat(lengths, counts) + indices) // np.repeat(counts, counts)


def build_forward_window(decay: float, length: int) -> Window:
    """Return the window of the `length` items after an entry, weighed by `decay` to the power of their distance.

    The curve is convex and lowered to end at zero, which keeps a Gram matrix positive semi-definite (Pólya).
    """
    curve = decay ** (np.arange(2 * length) / 2)
    after = ((curve - curve[-1]) / (1 - curve[-1])).astype(np.float32)
    after[0] = TIE_WEIGHT
    return Window(before=after[:1], after=after)
