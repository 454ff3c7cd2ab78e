"""The driver of the pair kernels: it arranges rows, submits blocks and merges their candidates."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import LANES
from pipelines.kernels.duplicates import group_duplicate_rows
from pipelines.kernels.encoding import compute_scales, encode_rows
from pipelines.kernels.executor import Executor
from pipelines.kernels.measures import COSINE, JACCARD, MEASURES
from pipelines.kernels.packed_pairs import MAX_PACKED_ROW_LENGTH, MAX_PACKED_VALUE
from pipelines.kernels.pair_blocks import copy_buffer_rows, finalize_rows, run_final_block, run_symmetric_blocks
from pipelines.kernels.pairs import PairInputs, merge_candidates
from pipelines.kernels.plan import Plan, make_plan, split_into_stages
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays
from pipelines.kernels.top_k import Ranking, Thresholds, TopKBuffers, allocate_buffers, join_rankings

MIN_BLOCK_POSTINGS = 1_000_000  # a few milliseconds, of which submitting the block takes a tenth


class NeighbourSearch:
    """Finds the `k` best other rows for rows of `matrix` (CSR or CSC). The payload of a result is the overlap.

    Rows that are not `is_recommendable` have neighbours, but are no row's neighbour. Equal scores are listed in
    `tie_order`, a permutation of the rows that defaults to ascending order. Buffers hold indices into `tie_order`.
    """

    def __init__(
        self,
        matrix: csr_array,
        executor: Executor,
        *,
        measure: str,
        k: int,
        shrinkage: float = 0,
        min_overlap: int = 1,
        is_recommendable: np.ndarray | None = None,
        tie_order: np.ndarray | None = None,
    ) -> None:
        self.row_count, self.executor = matrix.shape[0], executor
        self.measure, self.shrinkage, self.min_overlap = MEASURES[measure], float(shrinkage), min_overlap
        self.k = max(min(k, self.row_count - 1), 1)
        self.matrix, self.unit = encode_rows(matrix, self.measure)
        self.lengths, self.scales = np.diff(self.matrix.indptr), compute_scales(self.matrix, self.measure)
        self.min_value, self.max_value = self.matrix.data.min(initial=1), self.matrix.data.max(initial=0)

        # Arrays by row end with an element for the empty row that pads blocks.
        all_rows = np.arange(self.row_count + 1, dtype=np.int32)
        self.tie_order = all_rows if tie_order is None else np.append(tie_order, self.row_count).astype(np.int32)
        self.tie_ranks = np.empty_like(all_rows)
        self.tie_ranks[self.tie_order] = all_rows
        self.is_recommendable = np.ones(self.row_count + 1, bool)
        self.is_recommendable[:-1] = True if is_recommendable is None else is_recommendable
        self.groups = group_duplicate_rows(get_csr_arrays(self.matrix), self.is_recommendable, self.tie_order)
        self.representatives = self.groups.find_representatives(self.is_recommendable, self.k)[:-1]
        self.is_compared = self.representatives == all_rows[:-1]

    @property
    def is_packed(self) -> bool:
        """Whether dense blocks can use the packed kernel."""
        fits = self.min_value > 0 and self.max_value <= MAX_PACKED_VALUE and self.lengths.max() < MAX_PACKED_ROW_LENGTH
        return bool(self.measure in (COSINE, JACCARD) and fits)

    def find_all(self) -> Ranking:
        """Return the exact list of every row."""
        buffers, compared_rows = self.allocate_buffers(), np.flatnonzero(self.is_compared)
        if not len(compared_rows):
            return self.finalize_buffers(buffers)
        rows = self._sort_by_length(compared_rows)
        plan, inputs = self._run_symmetric_blocks(buffers, rows, None)
        positions = np.argsort(rows)
        costs = np.where(positions < plan.symmetric_count, 0, plan.posting_counts[positions]) + self.k
        ranges = [slice(*bounds) for bounds in self.executor.split_rows(costs, self.k, MIN_BLOCK_POSTINGS)]
        blocks = ((inputs, positions[part], self.k, copy_buffer_rows(buffers, compared_rows[part])) for part in ranges)
        ranking = join_rankings(self.executor.map(run_final_block, blocks, len(ranges), "Ranking"), len(rows), self.k)
        if self.is_compared.all():
            return ranking
        return ranking.take_rows((np.cumsum(self.is_compared) - 1)[self.representatives])

    def find_for_rows(self, rows: np.ndarray) -> Ranking:
        """Return the exact list of each of `rows`, in that order."""
        buffers, is_active = self.allocate_buffers(), np.zeros(self.row_count, bool)
        is_active[self.representatives[rows]] = True
        buffers.thresholds.scores[:-1][~is_active] = np.inf
        self.compare_rows(buffers, is_active, self.is_recommendable[:-1])
        return self.finalize_buffers(buffers, rows)

    def allocate_buffers(self) -> TopKBuffers:
        return allocate_buffers(self.row_count + 1, self.k)

    def compare_rows(self, buffers: TopKBuffers, is_active: np.ndarray, is_passive: np.ndarray) -> None:
        """Push to `buffers`, in both directions, every pair of an active row with an active or a passive row."""
        active_rows = self._sort_by_length(np.flatnonzero(is_active & self.is_compared))
        if len(active_rows):
            padding = np.full(-len(active_rows) % LANES, self.row_count)
            passive_rows = self._sort_by_length(np.flatnonzero(is_passive & ~is_active & self.is_compared))
            rows = np.concatenate([active_rows, padding, passive_rows])
            self._run_symmetric_blocks(buffers, rows, len(active_rows) + len(padding))

    def finalize_buffers(self, buffers: TopKBuffers, rows: np.ndarray | slice = slice(None)) -> Ranking:
        return finalize_rows(buffers, self.tie_order).take_rows(self.representatives[rows])

    def _sort_by_length(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(-self.lengths[rows], kind="stable")]

    def _run_symmetric_blocks(
        self, buffers: TopKBuffers, rows: np.ndarray, symmetric_count: int | None
    ) -> tuple[Plan, PairInputs]:
        """Compare the first `symmetric_count` of `rows` with all later ones. Return the plan and broadcast inputs."""
        plan, inputs = self._prepare_inputs(rows, symmetric_count)
        inputs, is_packed, padded_rows = self.executor.broadcast(inputs), self.is_packed, self._pad_rows(rows)
        # In ascending order, each block would be nearer to the short rows than the last, and emit more candidates.
        starts = np.random.default_rng(0).permutation(np.arange(0, plan.symmetric_count, LANES))

        def generate_tasks(stages: list[list[np.ndarray]]) -> Iterator[tuple]:
            for stage in stages:
                thresholds = Thresholds(*(column[padded_rows] for column in buffers.thresholds))
                for task_starts in stage:
                    yield inputs, task_starts, plan.dense_count, is_packed, self.k, thresholds

        # Until thresholds exist a block emits every pair, which takes memory, so the first stages do not overlap.
        stages = split_into_stages(starts, self.executor.worker_count)
        boundaries = 2 ** np.arange(self.executor.max_pending.bit_length())
        for first, end in pairwise([0, *boundaries, len(stages)]):
            tasks, task_count = generate_tasks(stages[first:end]), sum(map(len, stages[first:end]))
            for candidates in self.executor.map(run_symmetric_blocks, tasks, task_count, "Comparing"):
                merge_candidates(buffers, rows, candidates)
        return plan, inputs

    def _prepare_inputs(self, rows: np.ndarray, symmetric_count: int | None) -> tuple[Plan, PairInputs]:
        matrix = self.matrix[rows]
        arrays = get_csr_arrays(matrix)
        plan = make_plan(arrays, matrix.shape[1], self.k, self.is_packed, symmetric_count)
        is_all_dense = plan.dense_count == symmetric_count
        value_range = int(self.max_value) - min(int(self.min_value), 0) if matrix.dtype == np.int8 else 1
        return plan, PairInputs(
            measure=self.measure,
            rows=arrays,
            postings=build_postings(matrix, len(rows) if is_all_dense else plan.dense_count),
            tie_order=self.tie_order,
            keys=self.tie_ranks[rows],
            scales=self.scales[self._pad_rows(rows)],
            is_recommendable=self.is_recommendable[rows],
            symmetric_count=plan.symmetric_count,
            unit=self.unit,
            max_run_length=np.iinfo(np.int16).max // max(value_range, 1) ** 2,
            shrinkage=self.shrinkage,
            min_overlap=self.min_overlap,
        )

    def _pad_rows(self, rows: np.ndarray) -> np.ndarray:
        """Extend `rows` so that 64 lanes can be read from any position."""
        return np.append(rows, np.full(LANES, self.row_count))


def build_postings(matrix: csr_array, start_row: int) -> CsrArrays:
    """Return the transpose of `matrix`, without the entries of the rows before `start_row`."""
    start = matrix.indptr[start_row]
    indptr = np.maximum(matrix.indptr - start, 0)
    later_rows = csr_array((matrix.data[start:], matrix.indices[start:], indptr), shape=matrix.shape)
    return get_csr_arrays(later_rows.T.tocsr())
