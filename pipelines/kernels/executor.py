"""Runs blocks of work on a thread pool. A subclass can run them on a cluster instead."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Protocol, TypeVar

import numpy as np
from tqdm import tqdm

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)
BLOCKS_PER_WORKER = 8
MAX_BLOCK_CANDIDATES = 100_000  # keeps a block's top-k buffers in the CPU cache


class PendingResult(Protocol[Result_co]):
    def result(self) -> Result_co: ...


class Executor:
    def __init__(self, worker_count: int) -> None:
        self.worker_count = worker_count
        self.max_pending = worker_count + 1  # blocks submitted beyond the one whose result is awaited
        self._pool = ThreadPoolExecutor(worker_count)

    def broadcast(self, data: Any) -> Any:
        """Send `data` to every worker once. Pass the returned handle to a block, which receives `data` itself."""
        return data

    def submit(self, function: Callable[..., Result], *arguments: object) -> PendingResult[Result]:
        return self._pool.submit(function, *arguments)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[..., Result], blocks: Iterable[tuple], total: int, label: str) -> Iterator[Result]:
        """Yield `function(*block)` for each of `blocks` in order, with a progress bar of `total` steps.

        `blocks` is consumed lazily, so a block's arguments can depend on earlier results.
        """
        pending: deque[PendingResult[Result]] = deque()
        for arguments in tqdm(blocks, label, total, unit="block", leave=False, delay=1, disable=None):
            pending.append(self.submit(function, *arguments))
            if len(pending) > self.max_pending:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def split_rows(self, costs: np.ndarray, k: int, min_cost: float = 1) -> list[tuple[int, int]]:
        """Return (start, end) row ranges of about equal total cost, for blocks that keep `k` results per row.

        A worker gets fewer blocks where they would cost less than `min_cost`.
        """
        cumulative_costs, max_rows = np.cumsum(costs + 1.0), max(MAX_BLOCK_CANDIDATES // k, 1)
        total_cost = cumulative_costs[-1] if len(costs) else 0
        blocks_per_worker = int(np.clip(total_cost / min_cost / self.worker_count, 1, BLOCKS_PER_WORKER))
        quantiles = np.linspace(0, total_cost, self.worker_count * blocks_per_worker + 1)[1:-1]
        boundaries = {*np.searchsorted(cumulative_costs, quantiles).tolist(), *range(0, len(costs), max_rows)}
        return list(pairwise(sorted({*boundaries, len(costs)})))
