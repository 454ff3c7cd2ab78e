"""The `tags` and `titles` components: the cosine of TF-IDF vectors. They need no users, so they reach any item."""

import numpy as np
from scipy.sparse import csr_array, vstack

from pipelines.kernels.executor import Executor
from pipelines.kernels.search import NeighbourSearch
from pipelines.models.content import Descriptions, Vectorizer

SHRINKAGE = 10  # shared terms
MAX_PAIRS = 3e8  # beyond this the most frequent terms are left out: they cost the most and say the least
STOP_WORD_SHARE, MIN_STOP_WORD_COUNT = 0.04, 200  # of all titles


class ContentIndex:
    """Finds the `k` items whose text is nearest to a document's. Ties go to the item with more users.

    Args:
        is_prose: The terms are words, of which frequent ones are stop words and unique ones set a title apart.
    """

    def __init__(
        self, vectorizer: Vectorizer, is_prose: bool, user_counts: np.ndarray, k: int, executor: Executor
    ) -> None:
        self._vectorizer, self._k, self._executor = vectorizer, k, executor
        frequencies, term_counts = np.unique(vectorizer.document_counts, return_counts=True)
        limit = frequencies[np.cumsum(term_counts * frequencies**2.0) <= MAX_PAIRS].max(initial=1)
        if is_prose:
            limit = min(limit, max(STOP_WORD_SHARE * len(user_counts), MIN_STOP_WORD_COUNT))
        self._is_used = vectorizer.document_counts <= limit
        self._min_count = 1 if is_prose else 2  # a tag of a single item would only shrink its cosines
        self._tie_order = np.argsort(-user_counts, kind="stable")

    def find_for_items(self) -> csr_array:
        """Return items by items."""
        vectors = self._vectorizer.vectors[
            :, np.flatnonzero(self._is_used & (self._vectorizer.document_counts >= self._min_count))
        ]
        return self._find_neighbours(vectors, None)

    def find_for_documents(self, descriptions: Descriptions) -> csr_array:
        """Return documents by items. No document affects another's row."""
        vectors = vstack([self._vectorizer.vectors, self._vectorizer.transform(descriptions)], format="csr")
        return self._find_neighbours(
            vectors[:, np.flatnonzero(self._is_used)], np.arange(len(self._tie_order), vectors.shape[0])
        )

    def _find_neighbours(self, vectors: csr_array, extra_rows: np.ndarray | None) -> csr_array:
        """Search for the `extra_rows`, which follow the items and are not listed, or else for the items."""
        item_count = len(self._tie_order)
        if not vectors.nnz:
            return csr_array((item_count if extra_rows is None else len(extra_rows), item_count), dtype=np.float32)
        search = NeighbourSearch(
            vectors.astype(float),
            self._executor,
            measure="cosine",
            k=self._k,
            shrinkage=SHRINKAGE,
            is_recommendable=np.arange(vectors.shape[0]) < item_count,
            tie_order=np.concatenate([self._tie_order, np.arange(item_count, vectors.shape[0])]),
        )
        ranking = search.find_all() if extra_rows is None else search.find_for_rows(extra_rows)
        return ranking._replace(scores=ranking.scores.astype(np.float32)).to_csr(item_count)
