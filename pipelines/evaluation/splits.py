"""Divides a dataset into training rows and held-out rows. The same data always splits the same way."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pipelines.data.interactions import NO_TIME, Events, Interactions
from pipelines.data.preferences import mark_relevant
from pipelines.data.timeline import MICROSECONDS_PER_SECOND, build_timeline
from pipelines.kernels.sparse import select_entries

SplitName = Literal["date", "latest", "random"]
TIE_RANGE = np.int64(2**16)  # the number of random positions within a tie
MAX_TIME = np.iinfo(np.int64).max


class Split(NamedTuple):
    train: Interactions
    held_out: Interactions
    relevant: csr_array  # users by items: what a list should contain. Only users with training rows have any
    cutoff: int | None = None  # of a split by date, in microseconds since 1970

    def get_user_keys(self) -> np.ndarray:
        """Return the users who can be measured."""
        return np.flatnonzero(np.diff(self.relevant.indptr))


def split_at_date(data: Interactions, cutoff: int, end: int, repeats: bool) -> Split:
    """Train on the rows up to `cutoff`, undated ones included, and hold out the later ones up to `end`."""
    train = select_period(data, np.full(data.matrix.shape[0], cutoff))
    if data.tag_times is not None:
        train = remove_tags(train, get_tag_times(data) > cutoff)
    held_out = select_period(data, np.full(data.matrix.shape[0], end), np.full(data.matrix.shape[0], cutoff))
    return build_split(data, train, held_out, repeats)._replace(cutoff=cutoff)


def split_histories(
    data: Interactions, counts: np.ndarray, is_random: np.ndarray, repeats: bool, *, divides_ties: bool = False
) -> Split:
    """Hold out about `counts[user]` items of each user: the latest, or any if `is_random[user]`.

    Args:
        repeats: Keep the earlier rows of a user's latest items in training.
        divides_ties: Order the items of one second at random. Otherwise they are all held out or all kept.
    """
    lengths = data.history_lengths * (counts > 0)
    entries = np.flatnonzero(np.repeat(counts > 0, data.history_lengths))
    random_times = (data.draw_by_entry(entries) * 2**52).astype(np.int64)
    times = np.where(np.repeat(is_random, lengths), random_times, data.times[entries])
    indptr = np.cumulative_sum(lengths, include_initial=True)
    timeline = build_timeline(indptr, times)
    if divides_ties:
        timeline = build_timeline(
            indptr, (random_times % TIE_RANGE - timeline.ages * TIE_RANGE) * MICROSECONDS_PER_SECOND
        )
    is_held_out = np.zeros(data.matrix.nnz, bool)
    is_held_out[entries] = timeline.ages + (timeline.tie_sizes - 1) / 2 < np.repeat(counts, lengths)
    train, held_out = data.select_entries(~is_held_out), data.select_entries(is_held_out)
    if repeats and data.events and not is_random.any():
        first_times = np.full(len(counts), MAX_TIME)
        np.minimum.at(first_times, held_out.compute_entry_users(), np.maximum(held_out.times, NO_TIME + 1))
        train = select_period(data, first_times - 1)
    if data.tag_times is not None:
        train = remove_tags(train, mark_tags_given_with(data, held_out))
    return build_split(data, train, held_out, repeats)


def build_split(data: Interactions, train: Interactions, held_out: Interactions, repeats: bool) -> Split:
    if data.item_user_counts.all():
        # Without a catalogue, an item is known only from its rows, so one that has no training row cannot be listed.
        train = replace(train, is_available=train.item_user_counts > 0)
    users = held_out.compute_entry_users()
    is_relevant = mark_relevant(held_out.matrix.data, data.scale) & (train.history_lengths[users] > 0)
    if not repeats and data.events:
        is_relevant &= train.find_entries(users, held_out.matrix.indices) < 0
    return Split(train, held_out, select_entries(held_out.matrix, is_relevant))


def select_period(data: Interactions, ends: np.ndarray, starts: np.ndarray | None = None) -> Interactions:
    """Return each user's rows after `starts[user]` and up to `ends[user]`, merging the events of that period anew."""

    def mark_inside(user_keys: np.ndarray, times: np.ndarray) -> np.ndarray:
        return (times <= ends[user_keys]) & (starts is None or times > starts[user_keys])

    users = data.compute_entry_users()
    is_kept = mark_inside(users, data.times)
    if data.events is None:
        return data.select_entries(is_kept)
    merged_entries = data.find_entries(data.events.user_keys, data.events.item_keys)
    is_kept[merged_entries[merged_entries >= 0]] = False
    events = data.events.select_rows(mark_inside(data.events.user_keys, data.events.times))
    single = Events(users, data.matrix.indices, data.matrix.data, data.times).select_rows(is_kept)
    rows = Events(*map(np.concatenate, zip(single, merge_events(events, data.kind == "counts"), strict=True)))
    order = np.argsort(rows.user_keys * np.int64(data.matrix.shape[1]) + rows.item_keys, kind="stable")
    indptr = np.cumulative_sum(np.bincount(rows.user_keys, minlength=len(ends)), dtype=np.int32, include_initial=True)
    matrix = csr_array((rows.values[order], rows.item_keys[order], indptr), data.matrix.shape)
    return replace(data, matrix=matrix, times=rows.times[order], events=events)


def merge_events(events: Events, is_count: bool) -> Events:
    """Return one row per rated pair, with its matrix value: the logarithm of the summed counts, or the last rating."""
    events = events.select_rows(~np.isnan(events.values))
    is_last = (np.diff(events.user_keys, append=-1) != 0) | (np.diff(events.item_keys, append=-1) != 0)
    merged = events.select_rows(is_last)
    if not is_count:
        return merged
    totals = np.bincount(np.cumsum(is_last) - is_last, events.values)
    return merged.select_rows(totals > 0)._replace(values=np.log1p(totals[totals > 0]))


def get_tag_times(data: Interactions) -> np.ndarray:
    """Return the time of each tag of each item, in order, or NO_TIME."""
    return pc.fill_null(pc.list_flatten(data.tag_times).cast(pa.int64()), NO_TIME).to_numpy()


def mark_tags_given_with(data: Interactions, rows: Interactions) -> np.ndarray:
    """Return, by tag of each item, whether it was first given at the time of one of that item's `rows`."""
    times, items = get_tag_times(data), pc.list_parent_indices(data.tag_times).to_numpy()
    pairs = set(zip(rows.matrix.indices.tolist(), rows.times.tolist(), strict=True))
    is_marked, dated = np.zeros(len(times), bool), np.flatnonzero(times != NO_TIME)
    is_marked[dated] = [pair in pairs for pair in zip(items[dated].tolist(), times[dated].tolist(), strict=True)]
    return is_marked


def remove_tags(data: Interactions, is_removed: np.ndarray) -> Interactions:
    if not is_removed.any():
        return data
    lengths = np.bincount(pc.list_parent_indices(data.tags).to_numpy()[~is_removed], minlength=len(data.tags))
    offsets = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
    tags, tag_times = (
        pa.ListArray.from_arrays(offsets, pc.list_flatten(lists).filter(~is_removed))
        for lists in (data.tags, data.tag_times)
    )
    return replace(data, tags=tags, tag_times=tag_times)
