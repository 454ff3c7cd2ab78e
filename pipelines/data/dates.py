"""The calendar period that a dataset covers, and counts that decay over it."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from pipelines.data.interactions import NO_TIME, Interactions

START_QUANTILE = 0.01
MAX_QUANTILE_SAMPLE = 200_000
MIN_END_USERS, MAX_END_USERS = 3, 20  # a period lasts only while this many users are active: 1% of all, within bounds
END_TOLERANCE = 0.02  # of the period: later rows still belong to it


class Period(NamedTuple):
    """Microseconds since 1970. A row after `end` is an outlier: a wrong date, or one user's much later export."""

    start: int
    end: int

    def compute_decay(self, times: np.ndarray, time_constant: float) -> np.ndarray:
        """Return 1 at `end`, falling by a factor of e per `time_constant` of the period; 0 if undated or later."""
        ages = (self.end - times.astype(float)).astype(np.float32) / (time_constant * (self.end - self.start))
        return np.where(ages >= 0, np.exp(-np.abs(ages)), 0)


def find_period(data: Interactions) -> Period | None:
    """Return None unless most users have real dates, which span some time."""
    lengths = data.history_lengths
    starts, lengths = data.matrix.indptr[:-1][lengths > 0], lengths[lengths > 0]
    if not len(starts):
        return None
    first_times, last_times = np.minimum.reduceat(data.times, starts), np.maximum.reduceat(data.times, starts)
    is_dated = last_times != NO_TIME
    if 2 * is_dated.sum() <= len(starts) or _has_ordinal_times(first_times, last_times, lengths):
        return None
    last_times = np.sort(last_times[is_dated])
    end_user_count = min(int(np.clip(len(last_times) // 100, MIN_END_USERS, MAX_END_USERS)), (len(last_times) + 1) // 2)
    end = int(last_times[-end_user_count])
    start = compute_time_quantile(data.times, START_QUANTILE, end)
    limit = end + int(END_TOLERANCE * (end - start))
    end = int(data.times.max(where=data.times <= limit, initial=end))
    return Period(start, end) if start < end else None


def _has_ordinal_times(first_times: np.ndarray, last_times: np.ndarray, lengths: np.ndarray) -> bool:
    """Return whether most users start at the same time and advance by the same step, so times only give an order."""
    is_long = (lengths > 2) & (first_times != NO_TIME)
    if not is_long.any():
        return False
    firsts, steps = first_times[is_long], (last_times - first_times)[is_long] / (lengths[is_long] - 1)
    return bool(np.mean((firsts == np.median(firsts)) & (steps == np.median(steps))) > 0.5)


def compute_time_quantile(times: np.ndarray, quantile: float, end: int) -> int:
    """Return a quantile of the times up to `end`, of which there must be one."""
    is_included = (times != NO_TIME) & (times <= end)
    stride = np.count_nonzero(is_included) // MAX_QUANTILE_SAMPLE + 1
    sample = slice(is_included.argmax(), None, stride)
    return int(np.quantile(times[sample][is_included[sample]], quantile, method="lower"))


def count_recent_likes(data: Interactions, period: Period, time_constant: float) -> np.ndarray:
    """Return, by item, its number of likes with each decayed by its age."""
    times, is_liked = data.times, data.is_liked
    return data.sum_by_item(
        lambda block: period.compute_decay(times[block.entries], time_constant) * is_liked[block.entries]
    )


def convert_to_datetime(time: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=time)
