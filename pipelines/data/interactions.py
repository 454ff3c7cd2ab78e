"""A dataset in memory, indexed by user and item keys."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from connectors.settings import Kind
from pipelines.data.user_blocks import UserBlock, map_user_blocks
from pipelines.kernels.sparse import count_column_entries, select_entries

NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Catalogue:
    """The ids and titles, by key."""

    user_ids: pa.Array
    item_ids: pa.Array
    titles: pa.Array


class Scale(NamedTuple):
    """The meaning of the values, as in `Interactions`."""

    kind: Kind
    neutral: float
    lowest: float
    highest: float


class Events(NamedTuple):
    """The individual rows behind the entries that merge several, sorted by user, item and time."""

    user_keys: np.ndarray
    item_keys: np.ndarray
    values: np.ndarray  # as given: a rating, a count, a negative count for a return, or NaN if unrated
    times: np.ndarray

    def select_rows(self, mask: np.ndarray) -> "Events":
        return Events(*(column[mask] for column in self))


@dataclass(frozen=True)
class Interactions:
    """All rated entries, private ones included. `public` holds those that may influence other users' results."""

    kind: Kind
    # Users by items, with sorted rows: ratings as they are, counts as log(1 + count). A stored 0 is an entry.
    matrix: csr_array
    times: np.ndarray  # by entry: microseconds since 1970, or NO_TIME
    neutral: float  # the matrix value that is neither a like nor a dislike
    lowest: float  # this and the next are values as given
    highest: float
    is_private: np.ndarray  # by item, like the next six
    is_hidden: np.ndarray
    tags: pa.Array
    tag_times: pa.Array | None = None  # parallel to tags: when each was first given, or null for a catalogue's tag
    titles: pa.Array | None = None
    urls: pa.Array | None = None
    is_available: np.ndarray | None = None  # passes item_filters; applies to results, never to training
    is_private_entry: np.ndarray | None = None  # by entry; None if all are public
    excluded: csr_array | None = None  # users by items: unrated or dismissed, so never recommended to that user
    events: Events | None = None  # None if no entry merges several rows
    private_labels: pa.Table | None = None  # user_key, item_key, title, url, tags: owners' text for private items
    user_hashes: np.ndarray | None = None  # of the ids; they make random samples independent of other users and items
    item_hashes: np.ndarray | None = None

    @property
    def is_candidate(self) -> np.ndarray:
        """By item: whether it is both recommendable and available, and so may appear in a result."""
        return self.is_recommendable if self.is_available is None else self.is_recommendable & self.is_available

    @cached_property
    def public(self) -> "Interactions":
        return self if self.is_private_entry is None else self.select_entries(~self.is_private_entry)

    @property
    def scale(self) -> Scale:
        return Scale(self.kind, self.neutral, self.lowest, self.highest)

    @property
    def is_recommendable(self) -> np.ndarray:
        """By item: whether it may be recommended, or listed as a neighbour."""
        return ~(self.is_private | self.is_hidden)

    @cached_property
    def history_lengths(self) -> np.ndarray:
        """By user: how many entries they have."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def item_user_counts(self) -> np.ndarray:
        """By item: how many users have it."""
        return count_column_entries(self.matrix, np.ones(self.matrix.nnz, bool))

    @cached_property
    def is_liked(self) -> np.ndarray:
        """By entry."""
        return self.matrix.data > self.neutral

    @cached_property
    def like_counts(self) -> np.ndarray:
        """By item: how many users like it."""
        return count_column_entries(self.matrix, self.is_liked)

    @cached_property
    def popularity(self) -> np.ndarray:
        """By item: the share of the users with an entry who like it."""
        return self.like_counts / max(np.count_nonzero(self.history_lengths), 1)

    def compute_entry_users(self) -> np.ndarray:
        """Return the user key of each entry."""
        return np.repeat(np.arange(self.matrix.shape[0], dtype=np.int32), self.history_lengths)

    def sum_by_item(self, compute_weights: Callable[[UserBlock], np.ndarray]) -> np.ndarray:
        """Return, by item, the sum of the weights that `compute_weights` gives the entries of each block of users."""

        def sum_block(block: UserBlock) -> np.ndarray:
            return np.bincount(self.matrix.indices[block.entries], compute_weights(block), self.matrix.shape[1])

        return reduce(np.add, map_user_blocks(sum_block, self.matrix.indptr))

    def draw_by_user(self, seed: int) -> np.ndarray:
        """Return a uniform random number from 0 to 1 for each user, which depends only on `seed` and their id."""
        hashes = np.arange(self.matrix.shape[0]) if self.user_hashes is None else self.user_hashes
        return convert_to_uniform(hashes.astype(np.uint64) << 32 | seed)

    def draw_by_entry(self, entries: np.ndarray) -> np.ndarray:
        """Return a uniform random number from 0 to 1 for each of `entries`, which depends only on its two ids."""
        users, items = self.compute_entry_users()[entries], self.matrix.indices[entries]
        users = users if self.user_hashes is None else self.user_hashes[users]
        items = items if self.item_hashes is None else self.item_hashes[items]
        return convert_to_uniform(users.astype(np.uint64) << 32 | items.astype(np.uint64))

    def find_entries(self, user_keys: np.ndarray, item_keys: np.ndarray) -> np.ndarray:
        """Return the index of the entry of each pair, or -1 if it has none."""
        item_count = np.int64(self.matrix.shape[1])
        entry_pairs = np.append(self.compute_entry_users() * item_count + self.matrix.indices, np.iinfo(np.int64).max)
        pairs = user_keys * item_count + item_keys
        entries = np.searchsorted(entry_pairs, pairs)
        return np.where(entry_pairs[entries] == pairs, entries, -1)

    def select_entries(self, mask: np.ndarray) -> "Interactions":
        """Return the entries where `mask` is true, with their events. Users and items keep their keys."""
        is_private_entry = None if self.is_private_entry is None else self.is_private_entry[mask]
        events = self.events
        if events is not None:
            # An event without an entry belongs to a pair that ended unrated, such as a returned purchase.
            events = events.select_rows(np.append(mask, True)[self.find_entries(events.user_keys, events.item_keys)])
        matrix = select_entries(self.matrix, mask)
        return replace(self, matrix=matrix, times=self.times[mask], is_private_entry=is_private_entry, events=events)

    def sample_users(self, max_entries: int) -> "Interactions":
        """Return whole histories with about `max_entries` entries in all, chosen at random."""
        if self.matrix.nnz <= max_entries:
            return self
        is_sampled = self.draw_by_user(seed=0) * self.matrix.nnz < max_entries
        sample = replace(self, events=None).select_entries(np.repeat(is_sampled, self.history_lengths))
        return replace(sample, events=self.events and self.events.select_rows(is_sampled[self.events.user_keys]))


def convert_to_uniform(keys: np.ndarray) -> np.ndarray:
    """Map 64-bit `keys` to numbers from 0 to 1 with the finaliser of SplitMix64."""
    keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
    return (keys ^ keys >> 31) / 2.0**64
