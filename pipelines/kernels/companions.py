"""Each item's best companions: the items that share its baskets more often than their popularity explains."""

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import kernel
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays
from pipelines.kernels.top_k import Ranking, TopKBuffers, allocate_buffers, finalize_buffers, push_candidate

# A wholesale order says little about any one pair, so a larger basket is weighted down to this many items.
FULL_WEIGHT_BASKET_SIZE = 20
SHRINKAGE = 5  # a pair in this many baskets keeps half its score
SINGLE_BASKET_PENALTY = 2  # the width of the scores' range, so that a pair seen once ranks after all others


def rank_companions(baskets: csr_array, is_recommendable: np.ndarray, k: int) -> Ranking:
    """Return the top `k` recommendable companions of each item, with their shared basket counts as the payload.

    `baskets` has a row per basket and a column per item. With weighted counts of baskets, a pair scores
    `(observed - expected) / sqrt(item's count * companion's count)`, shrunk towards 0 when few baskets support it.
    """
    item_count = baskets.shape[1]
    weights = np.minimum(1, FULL_WEIGHT_BASKET_SIZE / np.diff(baskets.indptr))
    baskets_by_item = baskets.T.tocsr()
    buffers = allocate_buffers(item_count, k)
    _push_companions(
        buffers,
        (get_csr_arrays(baskets), get_csr_arrays(baskets_by_item)),
        (weights, baskets_by_item @ weights, weights.sum()),
        is_recommendable,
        (np.zeros(item_count, np.int32), np.zeros(item_count), np.empty(item_count, np.int32)),
    )
    return finalize_buffers(buffers)


@kernel
def _push_companions(
    buffers: TopKBuffers,
    matrices: tuple[CsrArrays, CsrArrays],
    weights: tuple[np.ndarray, np.ndarray, float],
    is_recommendable: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    items_by_basket, baskets_by_item = matrices
    basket_weights, item_weights, total_weight = weights
    shared_counts, shared_weights, companions = scratch
    for item in range(len(item_weights)):
        companion_count = 0
        for basket_entry in range(baskets_by_item.indptr[item], baskets_by_item.indptr[item + 1]):
            basket = baskets_by_item.indices[basket_entry]
            for entry in range(items_by_basket.indptr[basket], items_by_basket.indptr[basket + 1]):
                other = items_by_basket.indices[entry]
                if shared_counts[other] == 0:
                    companions[companion_count] = other
                    companion_count += 1
                shared_counts[other] += 1
                shared_weights[other] += basket_weights[basket]
        for index in range(companion_count):
            companion = companions[index]
            count, product = shared_counts[companion], item_weights[item] * item_weights[companion]
            if companion != item and is_recommendable[companion]:
                excess = (shared_weights[companion] - product / total_weight) / np.sqrt(product)
                score = excess * count / (count + SHRINKAGE) - SINGLE_BASKET_PENALTY * (count == 1)
                push_candidate(buffers, item, score, companion, count)
            shared_counts[companion], shared_weights[companion] = 0, 0
