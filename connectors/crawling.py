"""What every crawl shares: a request budget, an up-to-date cursor, and tolerance of single failures."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from connectors.batch import Batch, Cursor
from connectors.errors import SourceError, TemporaryError
from connectors.http import Client

MAX_CONSECUTIVE_FAILURES = 5  # after which the service is considered down
_EMPTY_BATCH = Batch()


class RequestRejectedError(SourceError):
    """The service rejected the key or the request, so every other request would fail too."""


class Crawl:
    """Runs the steps of one crawl within `request_budget`. A step is one request and the batch that it yields."""

    def __init__(self, client: Client, cursor: Cursor, request_budget: int) -> None:
        self.cursor = dict(cursor)
        self._client = client
        self._request_budget = request_budget
        self._failures: list[str] = []
        self._consecutive_failure_count = 0
        self._has_temporary_failure = False

    def list_names(self, entity_type: str) -> list[str]:
        """Return the sorted names of the cursor's entries of `entity_type`."""
        return sorted(name for entry_type, name in self.cursor if entry_type == entity_type)

    @contextmanager
    def record_failure(self, description: str) -> Iterator[None]:
        """Record and suppress a step's SourceError. The cursor has not advanced, so a later run retries the step."""
        try:
            yield
        except RequestRejectedError:
            raise
        except SourceError as error:
            self._failures.append(f"{description}: {error}")
            self._consecutive_failure_count += 1
            self._has_temporary_failure |= isinstance(error, TemporaryError)
        else:
            self._consecutive_failure_count = 0

    def take_steps(self, steps: Iterator[Batch], budget_fraction: float = 1) -> Iterator[Batch]:
        """Yield from `steps` until `budget_fraction` of the budget is spent. The iterator can be resumed."""
        while self._client.request_count < budget_fraction * self._request_budget and (batch := next(steps, None)):
            yield batch

    def run_steps(self, source_name: str, steps: Iterator[Batch]) -> Iterator[Batch]:
        """Yield the non-empty batches of `steps`, and apply each to `cursor` before the next step starts.

        Raises:
            SourceError: After the last batch, if a step failed. It is a TemporaryError if any failure was.
        """
        with tqdm(desc=source_name, total=self._request_budget, unit="call", disable=None, leave=False) as progress:
            for batch in self.take_steps(steps):
                for key, value in batch.cursor.items():
                    if value is None:
                        self.cursor.pop(key, None)
                    else:
                        self.cursor[key] = value
                if batch != _EMPTY_BATCH:
                    yield batch
                progress.update(self._client.request_count - progress.n)
                if self._consecutive_failure_count >= MAX_CONSECUTIVE_FAILURES:
                    break
        if self._client.request_count >= self._request_budget:
            yield Batch(notes=[f"Used all {self._request_budget:,} calls (calls_per_run). The next run continues."])
        if self._failures:
            first, *others = dict.fromkeys(self._failures)
            error = TemporaryError if self._has_temporary_failure else SourceError
            raise error(f"{first} Other requests that failed: {len(others)}." if others else first)


def schedule_round_robin(jobs: Iterable[Iterator[Batch]]) -> Iterator[Batch]:
    """Yield one step of each job in round-robin order, so that a long job does not starve the others."""
    queue = deque(jobs)
    while queue:
        job = queue.popleft()
        if batch := next(job, None):
            yield batch
            queue.append(job)
