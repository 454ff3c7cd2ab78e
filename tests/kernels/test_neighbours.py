"""Privacy, availability and the order of ties in the neighbour lists of a dataset."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from pipelines.data.interactions import Interactions
from pipelines.kernels.executor import Executor
from pipelines.kernels.measures import MEASURES
from pipelines.models.neighbours import NeighbourConfig, find_item_neighbours, find_user_neighbours
from tests.kernels.reference import check_nearest, to_lists, to_sparse


def make_interactions(dense, is_private=False, tags=None):
    is_present, item_count = ~np.isnan(dense), dense.shape[1]
    is_private = np.broadcast_to(is_private, dense.shape)
    return Interactions(
        kind="ratings",
        matrix=to_sparse(dense),
        times=np.zeros(is_present.sum(), np.int64),
        neutral=2.5,
        lowest=1,
        highest=5,
        is_private=~(is_present & ~is_private).any(axis=0),
        is_hidden=np.zeros(item_count, bool),
        tags=pa.array(tags or [[]] * item_count, pa.list_(pa.string())),
        is_private_entry=is_private[is_present] if is_private.any() else None,
    )


@pytest.fixture
def ratings():
    """Return all ratings, the mask of the private ones, and the public ratings."""
    random = np.random.default_rng(0)
    dense = np.where(random.random((80, 40)) < 0.2, random.integers(1, 6, (80, 40)), np.nan)
    is_private = random.random(dense.shape) < random.choice([0, 0.5, 1], (80, 1))
    is_private[:, 0] = True
    return dense, is_private, np.where(is_private, np.nan, dense)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_user_compares_all_own_entries_with_the_public_entries_of_others(ratings, measure):
    dense, is_private, public = ratings
    ranking = find_user_neighbours(make_interactions(dense, is_private), NeighbourConfig(measure), Executor(2), 5)
    tie_ranks = np.argsort(np.argsort(np.isnan(public).sum(axis=1), kind="stable"))
    for user, entries in enumerate(to_lists(ranking)):
        check_nearest(entries, user, public, measure, 5, vector=dense[user], tie_ranks=tie_ranks, shrinkage=10)


def test_items_are_compared_by_public_entries_and_list_only_available_items(ratings):
    dense, is_private, public = ratings
    is_hidden, is_available = np.arange(40) == 1, np.arange(40) % 3 > 0
    data = replace(make_interactions(dense, is_private), is_hidden=is_hidden, is_available=is_available)
    lists = to_lists(find_item_neighbours(data, NeighbourConfig(), Executor(2), 5))
    assert lists[0] == lists[1] == []
    assert len(lists[3]) == 5
    for item in range(2, 40):
        check_nearest(
            lists[item], item, public.T, "cosine", 5, shrinkage=10, is_recommendable=is_available & ~is_hidden
        )


def test_tied_items_are_ordered_by_content_and_then_by_popularity():
    # One user has every item, so all cosines are equal. Only the last four items are liked.
    data = make_interactions(np.array([[1.0] * 6 + [5.0] * 4]), tags=[["ab"[item % 2]] for item in range(10)])
    lists = to_lists(find_item_neighbours(data, NeighbourConfig(), Executor(1), 5))
    assert [index for index, _, _ in lists[0]] == [6, 8, 2, 4, 7]
