"""The scoring loop: for each query row, the best columns of its product with a weight table, plus a prior.

Items are numbered in tie order, which is by popularity. The sums that are used most then share cache lines, and a
scan meets the likely winners first, so it pushes fewer candidates.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import (
    LANES,
    Pointer,
    find_lowest_bit,
    get_pointer,
    inlined,
    kernel,
    make_bit,
    prefetch,
    subroutine,
)
from pipelines.kernels.measures import round_similarity
from pipelines.kernels.simd import has_lane_at_least
from pipelines.kernels.sparse import CsrArrays
from pipelines.kernels.top_k import TopKBuffers, push_candidate

PROFILE_COUNT = 3
# A ranked item's payload is its reason, or one of these.
NO_REASON = -1  # no credited entry adds to the score
FILLED = -2  # it has no score, and fills a short list
PRIOR = -3  # its prior is at least half of its score
FILL_SCORE = -1e200  # below any real score
TERMS_PER_STEP = 8  # unrolled, with one prefetch of the upcoming row
ROUNDING_MARGIN = 1e-11  # more than rounding can add to a score
DENSE_TERMS_PER_ITEM = 1 / 8  # above this, scanning all items is faster than listing the touched ones

ProfileWeights = tuple[float, float, float]


class Divisor(IntEnum):
    """The side whose sum divides a score, to make it an average."""

    NONE, QUERY, TABLE = range(3)


class Queries(NamedTuple):
    """A block of rows to rank for, in CSR form. An entry selects a row of the weight table."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray  # (entry_count, PROFILE_COUNT); an entry whose first weight is negative never adds to a score
    is_credited: np.ndarray  # by entry: whether it may be a reason
    uses_priors: np.ndarray  # by row
    excluded: CsrArrays  # by row: the items to leave out; `data` is unused


class Candidates(NamedTuple):
    """The items that may be ranked. The lower of two items wins a tie."""

    is_included: np.ndarray
    priors: np.ndarray  # by item, padded with LANES zeros
    max_priors: np.ndarray  # by block of LANES items
    prior_order: np.ndarray  # the included items with a positive prior, largest first
    fill_order: np.ndarray  # the items that fill a short list, best first


class Accumulators(NamedTuple):
    """Scratch arrays. The first three are by item; `sums` and `divisors` are zero between rows."""

    sums: np.ndarray
    divisors: np.ndarray
    stamps: np.ndarray  # 1 + the last row that excluded or pushed the item; negated if its score was negative
    touched: np.ndarray


@inlined
def get_profile_pointers(table: CsrArrays) -> tuple[Pointer, Pointer, Pointer]:
    """`table.data` has one row per profile. With a single row, the queries' other weights are 0."""
    stride = table.data.shape[1] * (table.data.shape[0] > 1)
    return get_pointer(table.data, 0), get_pointer(table.data, stride), get_pointer(table.data, 2 * stride)


@inlined
def compute_term(
    profiles: tuple[Pointer, Pointer, Pointer], term: int, weights: ProfileWeights, profile_count: int
) -> float:
    """Return the table's entry `term` weighted by a query entry's first profile, or by all of them."""
    amount = weights[0] * profiles[0][term]
    return amount if profile_count == 1 else amount + weights[1] * profiles[1][term] + weights[2] * profiles[2][term]


@kernel
def select_candidates(
    queries: Queries, table: CsrArrays, candidates: Candidates, divisor: int, state: Accumulators, buffers: TopKBuffers
) -> None:
    """Push each row's best items to `buffers`."""
    for row in range(len(buffers.lengths)):
        stamp, prior_factor, term_count = row + 1, 1.0 * queries.uses_priors[row], np.uint64(0)
        for entry in range(queries.excluded.indptr[row], queries.excluded.indptr[row + 1]):
            state.stamps[queries.excluded.indices[entry]] = stamp
        for entry in range(queries.indptr[row], queries.indptr[row + 1]):
            term_count += table.indptr[queries.indices[entry] + 1] - table.indptr[queries.indices[entry]]
        is_dense = divisor == 0 and term_count > DENSE_TERMS_PER_ITEM * len(candidates.is_included)
        touched_count = accumulate_row(queries, row, table, divisor, is_dense, state)
        if is_dense:
            for start in range(0, len(candidates.is_included), LANES):
                sums, priors = get_pointer(state.sums, start), get_pointer(candidates.priors, start)
                threshold, mask = buffers.thresholds.scores[row] - ROUNDING_MARGIN, 0
                if has_lane_at_least(sums, threshold - prior_factor * candidates.max_priors[start // LANES]):
                    for lane in range(LANES):
                        score = sums[lane] + prior_factor * priors[lane]
                        mask |= make_bit(lane, (score >= threshold) & (score != 0))
                while mask:
                    lane, mask = find_lowest_bit(mask), mask & (mask - 1)
                    push_item(candidates, state, buffers, row, start + lane, sums[lane], prior_factor * priors[lane], 0)
                for lane in range(LANES):
                    sums[lane] = 0
        else:
            for index in range(touched_count):
                item = state.touched[index]
                total, prior = state.sums[item], prior_factor * candidates.priors[item]
                state.sums[item] = 0
                if divisor:
                    total, state.divisors[item] = total / state.divisors[item], 0
                if total + prior >= buffers.thresholds.scores[row] - ROUNDING_MARGIN:
                    push_item(candidates, state, buffers, row, np.int64(item), total, prior, divisor)
                elif prior:
                    state.stamps[item] = stamp
            for index in range(len(candidates.prior_order) * queries.uses_priors[row]):
                item = candidates.prior_order[index]
                if candidates.priors[item] < buffers.thresholds.scores[row] - ROUNDING_MARGIN:
                    break
                push_item(candidates, state, buffers, row, np.int64(item), 0.0, candidates.priors[item], 0)
        fill_row(candidates, state.stamps, buffers, row)


@subroutine
def accumulate_row(
    queries: Queries, row: int, table: CsrArrays, divisor: int, is_dense: bool, state: Accumulators
) -> int:
    """Add a row's terms to `state`. Unless `is_dense`, list the touched items and return their number, with repeats."""
    sums, touched, touched_count = state.sums, get_pointer(state.touched, 0), 0
    end = queries.indptr[row + 1]
    for entry in range(queries.indptr[row], end):
        source, upcoming = queries.indices[entry], queries.indices[min(entry + np.uint64(2), end - np.uint64(1))]
        terms = range(table.indptr[source], table.indptr[source + 1])
        weights = queries.weights[entry, 0], queries.weights[entry, 1], queries.weights[entry, 2]
        if not is_dense:
            for term in terms:
                touched[touched_count] = table.indices[term]
                touched_count += sums[table.indices[term]] == 0
        if weights[1] == 0:
            add_terms(table, source, upcoming, weights, 1, sums)
        else:
            add_terms(table, source, upcoming, weights, PROFILE_COUNT, sums)
        if divisor:
            for term in terms:
                state.divisors[table.indices[term]] += weights[0] if divisor == Divisor.QUERY else table.data[0, term]
    return touched_count


@inlined
def add_terms(
    table: CsrArrays, source: int, upcoming: int, weights: ProfileWeights, profile_count: int, sums: np.ndarray
) -> None:
    """Add the table's row `source` to `sums`, and prefetch the row `upcoming`."""
    profiles, limit = get_profile_pointers(table), 0.0 if weights[0] < 0 else np.inf
    start, end = np.int64(table.indptr[source]), np.int64(table.indptr[source + 1])
    items, distance = get_pointer(table.indices, 0), np.int64(table.indptr[upcoming]) - start
    while start + TERMS_PER_STEP <= end:
        prefetch(get_pointer(table.indices, start + distance))
        for profile in range(profile_count):
            prefetch(get_pointer(table.data, profile * table.data.shape[1] + start + distance))
        for offset in range(TERMS_PER_STEP):
            amount = compute_term(profiles, start + offset, weights, profile_count)
            sums[items[start + offset]] += amount if amount < limit else limit  # `min` also checks for NaN
        start += TERMS_PER_STEP
    for term in range(start, end):
        sums[items[term]] += min(compute_term(profiles, term, weights, profile_count), limit)


@inlined
def push_item(
    candidates: Candidates,
    state: Accumulators,
    buffers: TopKBuffers,
    row: int,
    item: int,
    total: float,
    prior: float,
    divisor: int,
) -> None:
    """Push an item unless the row has excluded or seen it. A sum must be positive, an average need not be."""
    if abs(state.stamps[item]) != row + 1 and candidates.is_included[item]:
        score = round_similarity(total + prior)
        if score > 0 or divisor:
            state.stamps[item] = row + 1
            payload = PRIOR if prior > 0 and prior >= total else NO_REASON
            push_candidate(buffers, row, score, item, payload)
        elif score < 0:
            state.stamps[item] = -row - 1


@subroutine
def fill_row(candidates: Candidates, stamps: np.ndarray, buffers: TopKBuffers, row: int) -> None:
    """Fill a short list. Items with a negative score come last."""
    for is_negative in (False, True):
        for index in range(len(candidates.fill_order)):
            if 2 * buffers.lengths[row] >= buffers.scores.shape[1]:
                break
            item = candidates.fill_order[index]
            if stamps[item] != row + 1 and (stamps[item] == -row - 1) == is_negative:
                score = FILL_SCORE * (buffers.lengths[row] + 1)
                push_candidate(buffers, row, score, item, FILLED)
