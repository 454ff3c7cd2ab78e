import numpy as np
import pytest
from scipy.sparse import csr_array

from pipelines.kernels import approximate, ties
from pipelines.kernels.executor import Executor
from pipelines.kernels.incremental import REMOVED, update_neighbours
from pipelines.kernels.measures import MEASURES
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.similarities import find_nearest_neighbours
from tests.kernels.reference import check_nearest, patch_plan, to_lists, to_sparse

VALUES = {
    "half stars": lambda random, shape: random.integers(1, 11, shape) / 2,
    "signed, with zeros": lambda random, shape: random.integers(-20, 21, shape).astype(float),
    "constant": lambda random, shape: np.full(shape, np.log(2)),
    "fractions": lambda random, shape: random.normal(0, 3, shape),
    "large and close": lambda random, shape: 1e6 + random.integers(0, 3, shape) / 8,
}


def make_matrix(values, row_count=300, column_count=120, seed=0):
    random, shape = np.random.default_rng(seed), (row_count, column_count)
    density = random.random((row_count, 1)) ** 3
    return np.where(random.random(shape) < density, VALUES[values](random, shape), np.nan)


def find_lists(dense, worker_count=2, **options):
    return to_lists(find_nearest_neighbours(to_sparse(dense), Executor(worker_count), **options))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("values", VALUES)
def test_dense_symmetric_and_final_blocks_match_brute_force(monkeypatch, measure, values):
    patch_plan(monkeypatch, dense_count=64, symmetric_count=192)
    dense, tie_order = make_matrix(values), np.random.default_rng(0).permutation(300)
    options = {"shrinkage": 5, "min_overlap": 2, "is_recommendable": np.arange(len(dense)) % 7 > 0}
    for row, entries in enumerate(find_lists(dense, measure=measure, k=9, tie_order=tie_order, **options)):
        check_nearest(entries, row, dense, measure, 9, tie_ranks=np.argsort(tie_order), **options)


@pytest.mark.parametrize("measure", MEASURES)
def test_results_are_identical_for_every_plan_and_thread_count(monkeypatch, measure):
    dense, results = make_matrix("half stars", seed=1), []
    for worker_count, dense_count, symmetric_count in [(1, 0, 0), (3, 256, 256), (7, 0, 256), (2, 128, 192)]:
        patch_plan(monkeypatch, dense_count, symmetric_count)
        results.append(find_lists(dense, worker_count, measure=measure, k=15))
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("values", [[-20.0, 19.0, 20.0], [14.0, 15.0], [15.0, 16.0]])
def test_long_rows_do_not_overflow_narrow_sums(monkeypatch, measure, values):
    patch_plan(monkeypatch, dense_count=64, symmetric_count=64)
    dense = np.random.default_rng(2).choice(values, (70, 3000))
    dense[np.arange(70), np.arange(70)] = np.nan
    for row, entries in enumerate(find_lists(dense, measure=measure, k=3)[::14]):
        check_nearest(entries, 14 * row, dense, measure, 3)


@pytest.mark.parametrize("measure", MEASURES)
def test_duplicate_rows_match_brute_force(measure):
    random = np.random.default_rng(3)
    dense = make_matrix("half stars", row_count=12, column_count=20)[random.integers(0, 12, 200)]
    is_recommendable, tie_order = random.random(200) < 0.7, random.permutation(200)
    lists = find_lists(dense, measure=measure, k=6, is_recommendable=is_recommendable, tie_order=tie_order)
    for row, entries in enumerate(lists):
        check_nearest(
            entries, row, dense, measure, 6, tie_ranks=np.argsort(tie_order), is_recommendable=is_recommendable
        )


def test_ties_default_to_the_lowest_index():
    lists = find_lists(np.ones((1000, 1)), measure="cosine", k=3)
    expected = [[other for other in range(4) if other != row][:3] for row in range(1000)]
    assert [[index for index, _, _ in entries] for entries in lists] == expected


@pytest.mark.parametrize("dense", [np.ones((1, 3)), np.full((4, 3), np.nan), np.where(np.eye(3), 1, np.nan)])
def test_rows_that_share_nothing_have_no_neighbours(dense):
    assert find_lists(dense, measure="cosine", k=5) == [[]] * len(dense)


def test_the_input_matrix_is_not_modified():
    matrix = to_sparse(make_matrix("fractions"))
    original = matrix.data.copy()
    find_nearest_neighbours(matrix, Executor(1), measure="cosine", k=3)
    np.testing.assert_array_equal(matrix.data, original)


@pytest.mark.parametrize("values", ["half stars", "fractions"])
def test_lists_of_selected_rows_equal_those_of_a_full_search(values):
    random = np.random.default_rng(0)
    matrix, rows = to_sparse(make_matrix(values, column_count=12)), random.permutation(300)[:70]
    search = NeighbourSearch(matrix, Executor(2), measure="cosine", k=4, is_recommendable=random.random(300) < 0.8)
    assert to_lists(search.find_for_rows(rows)) == to_lists(search.find_all().take_rows(rows))


@pytest.mark.parametrize("seed", range(40))
def test_an_incremental_update_equals_a_full_search(seed):
    random, measure = np.random.default_rng(seed), list(MEASURES)[seed % 4]
    row_count, column_count, k = random.choice([6, 200]), random.choice([4, 40]), random.choice([1, 8])
    before, edits = (make_matrix("half stars", row_count, column_count, seed + offset) for offset in (0, 100))
    is_edited, is_added, is_removed = random.random((3, row_count)) < 0.1
    is_added[:2] = is_removed[:2] = False
    spare_count = seed % 3
    after = np.where(is_edited[:, None] & (random.random(before.shape) < 0.2), edits, before)

    def create_search(dense):
        tie_order = np.argsort(np.isnan(dense).sum(axis=1), kind="stable")
        options = {"measure": measure, "k": k + spare_count, "shrinkage": 2, "tie_order": tie_order}
        return NeighbourSearch(to_sparse(dense), Executor(2), **options)

    previous = create_search(before[~is_added]).find_all()
    kept_lengths = random.integers(k, k + spare_count + 1, len(previous.lengths))  # earlier updates used some spares
    previous = previous.filter_entries(previous.compute_ranks() <= np.repeat(kept_lengths, previous.lengths))
    current_keys = np.where(is_removed, REMOVED, np.cumsum(~is_removed) - 1).astype(np.int32)
    previous = previous._replace(indices=current_keys[~is_added][previous.indices])
    previous = previous.take_rows((np.cumsum(~is_added) - 1)[~is_removed])
    search = create_search(after[~is_removed])
    updated = update_neighbours(search, previous, (is_edited | is_added)[~is_removed], k)
    for actual, expected in zip(to_lists(updated), to_lists(search.find_all()), strict=True):
        assert actual == expected[: max(len(actual), k)]


def make_clustered_search():
    random = np.random.default_rng(0)
    is_in_topic = random.integers(0, 12, (5000, 1)) == np.arange(600) // 50
    is_present = random.random((5000, 600)) < np.where(is_in_topic, 0.2, 0.02)
    return NeighbourSearch(csr_array(is_present * 1.0), Executor(2), measure="cosine", k=10, shrinkage=10)


def test_approximate_lists_have_exact_scores_and_the_reported_recall():
    search = make_clustered_search()
    ranking, recall = approximate.find_approximate_neighbours(search)
    actual, exact = (
        {(row, *entry) for row, entries in enumerate(to_lists(lists)) for entry in entries}
        for lists in (ranking, search.find_all())
    )
    assert 0.9 <= recall < 1
    assert len(actual & exact) / len(exact) == pytest.approx(recall, abs=0.02)
    dense = search.matrix.toarray().astype(float)
    for row, other, score, overlap in list(actual - exact)[:200]:
        assert overlap == dense[row] @ dense[other]
        assert score == pytest.approx(overlap**2 / np.sqrt(dense[row].sum() * dense[other].sum()) / (overlap + 10))


def test_a_recall_below_the_minimum_gives_exact_lists(monkeypatch):
    monkeypatch.setattr(approximate, "TARGET_RECALL", 0.1)
    monkeypatch.setattr(approximate, "MIN_RECALL", 0.99)
    search = make_clustered_search()
    ranking, recall = approximate.find_approximate_neighbours(search)
    assert (to_lists(ranking), recall) == (to_lists(search.find_all()), None)


@pytest.mark.parametrize("scan_count", [2_000, 12])
def test_content_orders_ties_and_selects_among_unlisted_duplicates(monkeypatch, scan_count):
    monkeypatch.setattr(ties, "MAX_DUPLICATES_SCANNED", scan_count)
    # Rows 0 and 1 share two columns. The other 60 rows have only the first column, and one of three topics.
    dense, topics = np.ones((62, 2)), np.arange(62) % 3
    dense[2:, 1] = np.nan
    search = NeighbourSearch(to_sparse(dense), Executor(2), measure="cosine", k=3)
    ranking = search.find_all()
    ties.sort_ties_by_content(search, ranking, csr_array(np.eye(3)[topics]))
    for row, entries in enumerate(to_lists(ranking)):
        check_nearest(entries, row, dense, "cosine", 3)
        assert [topics[index] for index, _, _ in entries[row < 2 :]] == [topics[row]] * (3 - (row < 2))
