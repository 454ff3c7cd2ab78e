"""The part of a dataset that models learn from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Events, Interactions


class Corpus(NamedTuple):
    """The public entries of recommendable items, with users and items renumbered in order.

    A private row changes nothing here, not even a key, so it cannot affect a seeded sample or the rounding of a sum.
    """

    data: Interactions
    item_keys: np.ndarray  # by item: its key in the whole dataset


def build_corpus(whole: Interactions) -> Corpus:
    public, is_included = whole.public, whole.is_recommendable
    if not (is_kept := is_included[public.matrix.indices]).all():
        public = public.select_entries(is_kept)
    public = replace(public, is_available=None, is_private_entry=None, excluded=None, private_labels=None)
    item_keys, is_active = np.flatnonzero(is_included).astype(np.int32), public.history_lengths > 0
    if is_included.all() and is_active.all():
        return Corpus(public, item_keys)

    new_items, new_users = (np.cumsum(mask, dtype=np.int32) - 1 for mask in (is_included, is_active))
    indptr = public.matrix.indptr[np.append(is_active, True)]
    matrix = csr_array(
        (public.matrix.data, new_items[public.matrix.indices], indptr), (len(indptr) - 1, len(item_keys))
    )
    events = public.events
    if events is not None:
        events = events.select_rows(is_active[events.user_keys] & is_included[events.item_keys])
        events = Events(new_users[events.user_keys], new_items[events.item_keys], events.values, events.times)
    columns = {name: getattr(public, name) for name in ("tags", "tag_times", "titles", "urls", "item_hashes")}
    columns = {name: column.take(item_keys) for name, column in columns.items() if column is not None}
    if public.user_hashes is not None:
        columns["user_hashes"] = public.user_hashes[is_active]
    unmarked = np.zeros(len(item_keys), bool)
    data = replace(public, matrix=matrix, is_private=unmarked, is_hidden=unmarked, events=events, **columns)
    return Corpus(data, item_keys)
