"""Finds the largest term of each ranked item, and demotes the items that repeat a reason too often."""

import numpy as np

from pipelines.kernels.compiler import get_pointer, inlined, kernel, prefetch
from pipelines.kernels.scoring import (
    FILLED,
    NO_REASON,
    PROFILE_COUNT,
    TERMS_PER_STEP,
    Queries,
    compute_term,
    get_profile_pointers,
)
from pipelines.kernels.sparse import CsrArrays
from pipelines.kernels.top_k import Ranking

SMALLEST_POSITIVE = 5e-324
PREFETCH_DISTANCE = np.uint64(4)  # in entries
PREFETCHED_TERMS = 32  # of each row, since most stop early


@kernel
def assign_reasons(queries: Queries, table: CsrArrays, ranking: Ranking, slots: np.ndarray, maxima: np.ndarray) -> None:
    """Replace each NO_REASON payload by the table row of the largest positive credited term, the lowest in a tie.

    Each row of `table` must descend by its first profile. `slots` is zero by item; `maxima` is longer than any list.
    """
    profiles = get_profile_pointers(table)
    maxima[0], start = np.inf, 0  # slot 0 stands for every item that is not ranked
    for row in range(len(ranking.lengths)):
        length, reasons = ranking.lengths[row], get_pointer(ranking.payload, start - 1)  # by slot, from 1
        for slot in range(length):
            slots[ranking.indices[start + slot]] = slot + 1
            maxima[slot + 1] = SMALLEST_POSITIVE if reasons[slot + 1] == NO_REASON else np.inf
        # Recent entries have the largest terms, so taking them first lets the other rows stop early.
        for profile_count in (PROFILE_COUNT, 1):
            end, weakest = queries.indptr[row + 1], find_minimum(maxima, length + 1)
            for entry in range(queries.indptr[row], end):
                weights = queries.weights[entry, 0], queries.weights[entry, 1], queries.weights[entry, 2]
                if weights[0] <= 0 or not queries.is_credited[entry] or (weights[1] == 0) != (profile_count == 1):
                    continue
                upcoming = np.int64(table.indptr[queries.indices[min(entry + PREFETCH_DISTANCE, end - np.uint64(1))]])
                for offset in range(0, PREFETCHED_TERMS, TERMS_PER_STEP):
                    prefetch(get_pointer(table.indices, upcoming + offset))
                    prefetch(get_pointer(table.data, upcoming + offset))
                source, bound = queries.indices[entry], maxima[weakest]
                for term in range(table.indptr[source], table.indptr[source + 1]):
                    amount = compute_term(profiles, term, weights, profile_count)
                    if profile_count == 1 and amount < bound:
                        break
                    slot = slots[table.indices[term]]
                    if amount >= maxima[slot] and (amount > maxima[slot] or source < reasons[slot]):
                        maxima[slot], reasons[slot] = amount, source
                if profile_count == 1 and maxima[weakest] > bound:
                    weakest = find_minimum(maxima, length + 1)
        for slot in range(length):
            slots[ranking.indices[start + slot]] = 0
        start += length


@inlined
def find_minimum(values: np.ndarray, length: int) -> int:
    """Return the index of the smallest of the first `length` of `values`."""
    best_index, minimum = 0, values[0]
    for index in range(1, length):
        if values[index] < minimum:
            best_index, minimum = index, values[index]
    return best_index


@kernel
def order_by_tier(ranking: Ranking, limits: np.ndarray, window: int, counts: np.ndarray, order: np.ndarray) -> None:
    """Write the new order of the entries of `ranking` to `order`. `counts` is zero by reason.

    Within each `window` entries of a row, the first `limits[row]` of every reason come first, then the next as many,
    and so on. Entries without a reason are in the first tier, except that filled ones stay last.
    """
    row_start, position = 0, 0
    for row in range(len(ranking.lengths)):
        row_end = row_start + ranking.lengths[row]
        for start in range(row_start, row_end, window):
            end, tier = min(start + window, row_end), 0
            scored_end = end
            while scored_end > start and ranking.payload[scored_end - 1] == FILLED:
                scored_end -= 1
            while position < scored_end:
                for entry in range(start, scored_end):
                    reason, occurrence = ranking.payload[entry], 0
                    if reason >= 0:
                        occurrence = counts[reason]
                        counts[reason] += 1
                    if tier * limits[row] <= occurrence < (tier + 1) * limits[row]:
                        order[position] = entry
                        position += 1
                for entry in range(start, scored_end):
                    counts[max(ranking.payload[entry], 0)] = 0
                tier += 1
            for entry in range(scored_end, end):
                order[entry] = entry
            position = end
        row_start = row_end
