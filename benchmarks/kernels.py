"""Time each kernel beside the fastest peer that can do its work, and print a Markdown table.

Both sides start from the same matrix in memory, in the float type that they work in, with the same threads.
Every peer's result must agree with tastebud's. The fastest then alternates with it, and each side's best
round counts. A time marked ~ is estimated from a sample of rows: see benchmarks/sampling.py.
"""

import argparse
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from benchmarks.agreement import find_disagreement
from benchmarks.peers import Peer, list_similarity_peers, list_top_n_peers
from benchmarks.sampling import Trial, time_all_rows, time_sample
from benchmarks.shapes import SHAPES, add_cache_option, load_matrix
from benchmarks.tables import print_header, print_row
from benchmarks.timing import time_call
from pipelines.config.dataset import count_available_cores
from pipelines.kernels.executor import Executor
from pipelines.kernels.measures import MEASURES
from pipelines.kernels.products import ProductRanker, build_queries, build_table, sort_table
from pipelines.kernels.scoring import FILLED
from pipelines.kernels.similarities import find_nearest_neighbours
from pipelines.kernels.top_k import Ranking, join_rankings

LIST_LENGTHS = {"items": 100, "users": 20, "top-n": 20}  # the defaults of neighbours, similar_users and top_n
WARM_UP_ROWS = 256
MAX_ROUNDS = 5


class Cell(NamedTuple):
    run_kernel: Callable[[], Ranking]
    peers: list[Peer]
    work: np.ndarray  # by row: the products that a plain sparse product takes
    column_count: int
    k: int
    has_self: bool


def create_similarity_cell(matrix: csr_array, side: str, measure: str, executor: Executor) -> Cell:
    rows, k = matrix.T if side == "items" else matrix, LIST_LENGTHS[side]
    run_kernel = partial(find_nearest_neighbours, executor=executor, measure=measure, k=k)
    exact, is_present = rows.astype(float), rows.astype(bool)
    run_kernel(exact[np.argsort(-is_present.sum(axis=1))[:WARM_UP_ROWS]])
    peers = list_similarity_peers(rows, measure, k, executor.worker_count)
    return Cell(partial(run_kernel, exact), peers, is_present @ is_present.sum(axis=0), rows.shape[0], k, has_self=True)


def create_top_n_cell(matrix: csr_array, executor: Executor) -> Cell:
    exact, is_present, n, items = matrix.astype(float), matrix.astype(bool), LIST_LENGTHS["top-n"], matrix.shape[1]
    weights = find_nearest_neighbours(exact.T, executor, measure="cosine", k=LIST_LENGTHS["items"]).to_csr(items)
    by_popularity = np.argsort(-is_present.sum(axis=0))

    def run_kernel(histories: csr_array) -> Ranking:
        ranker, is_included = ProductRanker(sort_table(build_table(weights)), by_popularity), np.ones(items, bool)

        def rank_block(start: int, end: int) -> Ranking:
            block = histories[start:end]
            queries = build_queries(block, excluded=block)
            ranking = ranker.rank_items(queries, n, is_included)
            ranker.find_reasons(queries, ranking)
            return ranking

        ranges = executor.split_rows(np.diff(histories.indptr), n)
        return join_rankings(executor.map(rank_block, ranges, len(ranges), "Ranking"), histories.shape[0], n)

    run_kernel(exact[:WARM_UP_ROWS])
    peers = list_top_n_peers(matrix, weights.astype(np.float32), n, executor.worker_count)
    return Cell(partial(run_kernel, exact), peers, is_present @ np.diff(weights.indptr), items, n, has_self=False)


def time_cell(cell: Cell, threads: int, timeout: float) -> list[str]:
    """Return the cell's columns of the table."""
    timing, ranking = time_call(cell.run_kernel)
    result, count = ranking.filter_entries(ranking.payload != FILLED).to_csr(cell.column_count), len(cell.work)

    def check_trial(peer: Peer, trial: Trial) -> Trial:
        if difference := find_disagreement(result, trial.result, trial.rows, cell.k, has_self=cell.has_self):
            sys.exit(f"tastebud and {peer.name} disagree: {difference}")
        return trial

    trials = ((peer, check_trial(peer, time_sample(peer, cell.work, threads))) for peer in cell.peers)
    peer, first = min(trials, key=lambda pair: pair[1].timing)
    own_timings, peer_timings = [timing], [first.timing] if len(first.rows) == count else []
    if not peer_timings and first.timing.wall <= timeout:
        peer_timings.append(check_trial(peer, time_all_rows(peer, count)).timing)
    while (
        peer_timings
        and len(own_timings) < MAX_ROUNDS
        and sum(timing.wall for timing in own_timings + peer_timings) < timeout / 4
    ):
        own_timings.append(time_call(cell.run_kernel)[0])
        peer_timings.append(time_all_rows(peer, count).timing)

    own, other, mark = min(own_timings), min(peer_timings, default=first.timing), "" if peer_timings else "~"
    ratios = (f"{mark}{slow / fast:.1f}x" for slow, fast in zip(other, own, strict=True))
    return [format_seconds(own.wall), peer.name, mark + format_seconds(other.wall), *ratios]


def format_seconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["100k", "10.7M", "26M", "wide", "plays"])
    parser.add_argument("--kernels", nargs="+", choices=LIST_LENGTHS, default=list(LIST_LENGTHS))
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--threads", type=int, default=count_available_cores())
    parser.add_argument("--timeout", type=float, default=10, help="seconds; a peer that needs more is estimated")
    add_cache_option(parser)
    options = parser.parse_args()

    print_header("Shape", "Kernel", "tastebud, s", "Fastest peer", "Peer, s", "Speed-up", "In CPU time")
    with threadpool_limits(options.threads), closing(Executor(options.threads)) as executor:
        for shape in options.shapes:
            matrix = load_matrix(shape, options.cache)
            cells = {
                f"{side}, {measure}": partial(create_similarity_cell, matrix, side, measure)
                for side in options.kernels
                for measure in options.measures
                if side != "top-n"
            } | ({"top-N": partial(create_top_n_cell, matrix)} if "top-n" in options.kernels else {})
            for name, create_cell in cells.items():
                print_row(shape, name, *time_cell(create_cell(executor), options.threads, options.timeout))


if __name__ == "__main__":
    main()
