"""Other libraries' implementations of tastebud's kernels, each on its fastest code path.

A peer is called once to prepare, and returns a function that computes the requested rows of the result.
implicit and sparse_dot_topn keep the top of a plain product, which cannot give the top by Jaccard.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import similaripy
from implicit.nearest_neighbours import ItemItemRecommender, NearestNeighboursScorer, all_pairs_knn
from scipy.sparse import coo_array, csr_array, csr_matrix, eye_array
from sparse_dot_topn import sp_matmul_topn
from surprise import similarities as scikit_similarities

Compute = Callable[[np.ndarray], coo_array]
SIMILARIPY_BLOCK_COLUMNS = 262_144  # with more columns similaripy works in blocks, which is not always quicker
MAX_SCIKIT_ROWS = (
    10_000  # scikit-surprise holds seven dense similarity matrices, and cannot compute only select_rows rows
)


class Peer(NamedTuple):
    name: str
    prepare: Callable[[], Compute]
    throughput: float = 3e8  # approximate products per second, to size the first sample
    is_threaded: bool = True


def list_similarity_peers(matrix: csr_array, measure: str, k: int, threads: int) -> list[Peer]:
    """Return the peers for the `k` nearest of each row. Each row finds itself too, so peers keep one more."""
    arguments = matrix, measure, k + 1, threads
    if measure in ("pearson", "euclidean"):
        peers = [Peer("DuckDB", partial(prepare_self_join, *arguments), throughput=1e7)]
        dense_peer = Peer("Surprise", partial(prepare_scikit, *arguments), throughput=np.inf, is_threaded=False)
        return [*peers, dense_peer] if matrix.shape[0] <= MAX_SCIKIT_ROWS else peers
    peers = [
        Peer("similaripy", partial(prepare_similaripy, *arguments, size)) for size in list_block_sizes(matrix.shape[0])
    ]
    if measure == "cosine":
        peers += [Peer("implicit", partial(prepare_implicit, matrix, k + 1, threads))]
        peers += [Peer("sparse_dot_topn", partial(prepare_product_cosine, matrix, k + 1, threads))]
    return peers


def list_top_n_peers(histories: csr_array, weights: csr_array, n: int, threads: int) -> list[Peer]:
    """Return the peers for each user's n best unseen items."""

    def prepare_similaripy_top_n(block_size: int | None) -> Compute:
        options = {"k": n, "filter_cols": histories, "verbose": False, "num_threads": threads, "block_size": block_size}
        return lambda rows: similaripy.dot_product(histories, weights, target_rows=rows, **options)

    def prepare_product_top_n() -> Compute:
        # sparse_dot_topn cannot exclude seen items, so each item gets a large negative weight for itself.
        return prepare_product(histories, weights - 1e9 * eye_array(weights.shape[0], dtype=np.float32), n, threads)

    def prepare_implicit_top_n() -> Compute:
        model, users = ItemItemRecommender(), csr_matrix(histories, dtype=float)
        model.similarity = csr_matrix(weights, dtype=float)
        model.scorer = NearestNeighboursScorer(model.similarity)

        def compute_rows(rows: np.ndarray) -> coo_array:
            items, scores = model.recommend(rows, users[rows], N=n)
            return coo_array((scores.ravel(), (np.repeat(rows, n), items.ravel().clip(0))), histories.shape)

        return compute_rows

    return [
        *(Peer("similaripy", partial(prepare_similaripy_top_n, size)) for size in list_block_sizes(weights.shape[1])),
        Peer("sparse_dot_topn", prepare_product_top_n),
        Peer("implicit", prepare_implicit_top_n, throughput=1e8, is_threaded=False),
    ]


def list_block_sizes(columns: int) -> list[int | None]:
    return [0, None] if columns > SIMILARIPY_BLOCK_COLUMNS else [0]  # 0 is its default, and None turns blocks off


def prepare_similaripy(matrix: csr_array, measure: str, k: int, threads: int, block_size: int | None) -> Compute:
    sides, function = (matrix.tocsr(), matrix.T.tocsr()), getattr(similaripy, measure)
    options = {"k": k, "binary": measure == "jaccard", "verbose": False, "num_threads": threads}
    return lambda rows: function(*sides, target_rows=rows, block_size=block_size, **options)


def prepare_implicit(matrix: csr_array, k: int, threads: int) -> Compute:
    unit = normalize_rows(matrix).astype(float)  # implicit requires float64
    by_row, by_column = csr_matrix(unit), unit.T.tocsr()

    def compute_rows(rows: np.ndarray) -> coo_array:
        class Columns(csr_matrix):
            """implicit computes the rows that it finds in the transpose, so that holds only `rows`."""

            T = expand_rows(select_rows(by_row, rows), rows, by_row.shape[0])

        return all_pairs_knn(Columns(by_column), k, show_progress=False, num_threads=threads)

    return compute_rows


def prepare_product_cosine(matrix: csr_array, k: int, threads: int) -> Compute:
    unit = normalize_rows(matrix)
    return prepare_product(unit, unit.T, k, threads)


def prepare_product(left: csr_array, right: csr_array, k: int, threads: int) -> Compute:
    left, right = csr_matrix(left), csr_matrix(right)
    multiply = partial(sp_matmul_topn, top_n=k, threshold=0, n_threads=threads)
    return lambda rows: expand_rows(multiply(select_rows(left, rows), right), rows, left.shape[0])


def prepare_self_join(matrix: csr_array, measure: str, k: int, threads: int) -> Compute:
    database, entries = duckdb.connect(config={"threads": threads}), matrix.tocoo()
    database.from_arrow(pa.table({"row": entries.row, "col": entries.col, "value": entries.data})).create("entries")
    query = (Path(__file__).with_name("sql") / "self_join.sql").read_text()

    def compute_rows(rows: np.ndarray) -> coo_array:
        database.register("selected_rows", pa.table({"row": rows}))
        result = database.execute(query, {"measure": measure, "k": k}).fetchnumpy()
        return coo_array((result["score"], (result["row"], result["other"])), matrix.shape[:1] * 2)

    return compute_rows


def prepare_scikit(matrix: csr_array, measure: str, k: int, threads: int) -> Compute:
    count, lists = matrix.shape[0], matrix.T.tolil()
    postings = dict(enumerate(map(list, map(zip, lists.rows, lists.data))))

    def compute_rows(rows: np.ndarray) -> coo_array:
        if measure == "pearson":
            similarities = scikit_similarities.pearson(count, postings, 1)
        else:
            # It gives 1 / (1 + the mean squared difference), and the overlap turns that mean into the sum.
            similarities, is_present = (
                scikit_similarities.msd(count, postings, 1),
                matrix.astype(bool).astype(np.float32).toarray(),
            )
            shared = similarities > 0
            similarities[shared] = 1 / (
                1 + np.sqrt((1 / similarities[shared] - 1) * (is_present @ is_present.T)[shared])
            )
        best = np.argpartition(-similarities, k, axis=1)[:, :k].ravel()
        coordinates = np.repeat(np.arange(count), k), best
        return coo_array((similarities[coordinates], coordinates), similarities.shape)

    return compute_rows


def normalize_rows(matrix: csr_array) -> csr_array:
    """Normalise in the matrix's own layout, so that the peer is charged no transposition."""
    is_by_row, unit = matrix.format == "csr", matrix.copy()
    inverses = 1 / np.sqrt(type(matrix)((unit.data**2, unit.indices, unit.indptr), unit.shape).sum(axis=1))
    unit.data *= np.repeat(inverses, np.diff(unit.indptr)) if is_by_row else inverses[unit.indices]
    return unit


def select_rows(matrix: csr_matrix, rows: np.ndarray) -> csr_matrix:
    return matrix if len(rows) == matrix.shape[0] else matrix[rows]


def expand_rows(part: csr_matrix, rows: np.ndarray, count: int) -> csr_matrix:
    """Return a matrix of `count` rows, in which `rows` are those of `part` and the others are empty."""
    indptr = part.indptr[np.searchsorted(rows, np.arange(count + 1))]
    return csr_matrix((part.data, part.indices, indptr), (count, part.shape[1]))
