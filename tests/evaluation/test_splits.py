from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from pipelines.data.interactions import Events
from pipelines.evaluation.splits import split_at_date, split_histories
from tests.models.samples import build_training, generate_ratings

SECOND = 1_000_000


@pytest.fixture
def purchases():
    """One user bought item 0 at seconds 1, 2 and 8, item 1 at second 3, and item 2 at second 9."""
    data = build_training(np.log1p([[7, 1, 1]]), np.array([[8, 3, 9]])).data
    events = Events(np.zeros(3, np.int32), np.zeros(3, np.int32), np.array([1.0, 2, 4]), np.array([1, 2, 8]) * SECOND)
    tags = pa.array([["catalogue", "early", "late"], [], ["new"]])
    tag_times = pa.array([[None, SECOND, 8 * SECOND], [], [9 * SECOND]], pa.list_(pa.timestamp("us")))
    return replace(data, kind="counts", neutral=0, events=events, tags=tags, tag_times=tag_times)


@pytest.mark.parametrize(("repeats", "expected"), [(False, [2]), (True, [0, 2])])
def test_a_date_split_trains_on_the_data_as_it_was_at_the_cutoff(purchases, repeats, expected):
    train, _, relevant, _ = split_at_date(purchases, 5 * SECOND, 10 * SECOND, repeats)
    assert np.expm1(train.matrix.toarray()[0]) == pytest.approx([3, 1, 0])
    assert (train.times // SECOND).tolist() == [2, 3]
    assert train.events.times.max() == 2 * SECOND
    assert train.tags.to_pylist() == [["catalogue", "early"], [], []]
    assert relevant.indices.tolist() == expected


def test_a_held_out_item_takes_the_tags_that_came_with_it(purchases):
    train = split_histories(purchases, np.array([1]), np.array([False]), repeats=False).train
    assert train.tags.to_pylist() == [["catalogue", "early", "late"], [], []]
    assert train.is_available.tolist() == [True, True, False]


def test_the_latest_split_holds_out_nothing_older_than_it_keeps():
    ratings = generate_ratings(150, 200, 0.15)
    data = build_training(ratings, np.random.default_rng(1).integers(40, size=ratings.shape)).data
    train, held_out, *_ = split_histories(data, np.full(150, 5), np.zeros(150, bool), repeats=False)
    assert held_out.matrix.nnz == pytest.approx(5 * 150, rel=0.1)
    first_held_out = np.minimum.reduceat(held_out.times, held_out.matrix.indptr[:-1])
    assert (first_held_out > np.maximum.reduceat(train.times, train.matrix.indptr[:-1])).all()


def test_a_sample_keeps_histories_whole():
    data = build_training(generate_ratings(150, 200, 0.15)).data
    lengths = data.sample_users(1_500).history_lengths
    assert lengths.sum() == pytest.approx(1_500, rel=0.3)
    assert np.all((lengths == data.history_lengths) | (lengths == 0))
