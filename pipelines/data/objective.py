"""Decides what a dataset's lists should predict."""

from typing import Literal, NamedTuple

import numpy as np

from pipelines.data.dates import Period, compute_time_quantile
from pipelines.data.interactions import NO_TIME, Interactions
from pipelines.data.timeline import has_order
from pipelines.data.user_blocks import run_user_blocks

Objective = Literal["future", "next", "any", "mixed"]  # mixed is next for half of the users and any for the others
CUTOFF_QUANTILE = 0.8
MIN_RETURNING_USERS = 200


class Task(NamedTuple):
    objective: Objective
    uses_order: bool


def choose_task(data: Interactions, period: Period | None, requested: Objective | None) -> Task:
    """Return the `requested` objective if the times in `data` allow it, and otherwise the default one."""
    if requested == "any":
        return Task("any", uses_order=False)
    if (
        period
        and requested != "next"
        and (requested == "future" or count_returning_users(data, period) >= MIN_RETURNING_USERS)
    ):
        return Task("future", uses_order=True)
    if not has_order(data):
        return Task("any", uses_order=False)
    return Task("next" if requested == "next" else "mixed", uses_order=True)


def count_returning_users(data: Interactions, period: Period) -> int:
    """Count the users with dated rows on both sides of the default cutoff."""
    cutoff = compute_time_quantile(data.times, CUTOFF_QUANTILE, period.end)
    is_early, is_late = np.zeros((2, data.matrix.shape[0]), bool)

    def mark_users(user_keys: np.ndarray, times: np.ndarray) -> None:
        is_early[user_keys[(times != NO_TIME) & (times <= cutoff)]] = True
        is_late[user_keys[(times > cutoff) & (times <= period.end)]] = True

    run_user_blocks(
        lambda block: mark_users(block.compute_entry_users(), data.times[block.entries]), data.matrix.indptr
    )
    if data.events:
        mark_users(data.events.user_keys, data.events.times)
    return int(np.count_nonzero(is_early & is_late))
