"""The features of items, and of a user's own items as candidates to be chosen again."""

import numpy as np
import pyarrow.compute as pc

from pipelines.data.dates import Period, count_recent_likes
from pipelines.data.interactions import Interactions
from pipelines.data.preferences import mark_relevant
from pipelines.data.timeline import build_timeline
from pipelines.kernels.sparse import count_column_entries

TREND_TIME_CONSTANTS = {"short_trend": 0.01, "medium_trend": 0.05, "long_trend": 0.25}  # shares of the period
REPEAT_TIME_CONSTANTS = {"recent_count": 0.1, "long_count": 0.5}
END_DECAY, MAX_END_AGE = 0.8, 20  # per later item of the same user
PSEUDO_COUNT = 3  # users with the mean behaviour, added to an item's share of likes or of repeats


def compute_item_features(data: Interactions, period: Period | None, uses_order: bool) -> dict[str, np.ndarray]:
    """Return logarithms by item, centred on the mean entry so that weights carry over to data of another size.

    Trends are included if there is a `period`. Otherwise, with `uses_order`, how often an item ends a history is.
    """
    counts = data.item_user_counts
    features = {"popularity": np.log1p(counts)}
    if period:
        # A split by date cannot tell a new item from a discontinued one, so the weight of `unused` is not learned.
        features = {"popularity": np.log1p(np.maximum(counts, 1)), "unused": (counts == 0).astype(float)}
    elif uses_order:
        features["end_count"] = np.log(count_history_ends(data) + 0.5)
    tag_counts = np.bincount(pc.list_parent_indices(data.tags).to_numpy(), minlength=len(counts))
    if tag_counts.any():
        features["tag_count"] = np.log1p(tag_counts)
    if data.kind == "ratings":
        relevant_counts = data.sum_by_item(lambda block: mark_relevant(data.matrix.data[block.entries], data.scale))
        features["approval"] = np.log(compute_smoothed_shares(relevant_counts, counts))
    for name, time_constant in TREND_TIME_CONSTANTS.items():
        if period:
            features[name] = np.log(count_recent_likes(data, period, time_constant) + 0.5)
    centered = {name: values - values @ counts / max(counts.sum(), 1) for name, values in features.items()}
    return centered | {"constant": np.ones(len(counts))}


def count_history_ends(data: Interactions) -> np.ndarray:
    """Return, by item, its number of users with each decayed by how many later items they have."""
    decay = np.append(END_DECAY ** np.arange(MAX_END_AGE), 0)
    return data.sum_by_item(
        lambda block: decay.take(build_timeline(block.indptr, data.times[block.entries]).ages, mode="clip")
    )


def compute_smoothed_shares(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return `counts / totals`, shrunk towards the overall share, which is never 0."""
    return (counts + PSEUDO_COUNT * (counts.sum() + 1) / (totals.sum() + 1)) / (totals + PSEUDO_COUNT)


def count_occasions(data: Interactions, period: Period | None) -> dict[str, np.ndarray]:
    """Return, by entry, the number of distinct times at which it was chosen, also decayed if there is a `period`."""
    entries, times = np.arange(data.matrix.nnz), data.times
    if events := data.events:
        event_entries = data.find_entries(events.user_keys, events.item_keys)
        is_kept = (event_entries >= 0) & (events.values > 0)
        event_entries, event_times = event_entries[is_kept], events.times[is_kept]
        is_new = (np.diff(event_entries, prepend=-1) != 0) | (event_times != np.roll(event_times, 1))
        single = np.flatnonzero(np.bincount(event_entries, minlength=len(entries)) == 0)
        entries = np.concatenate([single, event_entries[is_new]])
        times = np.concatenate([times[single], event_times[is_new]])
    counts = {"count": np.bincount(entries, minlength=data.matrix.nnz).astype(float)}
    for name, time_constant in REPEAT_TIME_CONSTANTS.items():
        if period:
            counts[name] = np.bincount(entries, period.compute_decay(times, time_constant), data.matrix.nnz)
    return counts


def compute_repeat_rates(data: Interactions) -> np.ndarray:
    """Return, by item, the share of its users who chose it more than once."""
    return compute_smoothed_shares(
        count_column_entries(data.matrix, count_occasions(data, None)["count"] > 1), data.item_user_counts
    )


def compute_repeat_features(
    data: Interactions, period: Period | None, repeat_rates: np.ndarray
) -> dict[str, np.ndarray]:
    """Return features by entry: frequency and recency, alone and times the item's repeat rate."""
    features = count_occasions(data, period) | {
        "constant": np.ones(data.matrix.nnz),
        "value": data.matrix.data - data.neutral,
    }
    rates = repeat_rates[data.matrix.indices]
    features |= {f"{name}_by_rate": values * rates for name, values in features.items()}
    return {name: values * data.is_liked for name, values in features.items()}
