"""The published tables against worked examples, the SQL macros and brute force."""

import csv
import io
import zipfile
from collections import Counter
from itertools import combinations

import duckdb
import numpy as np
import pytest

from pipelines.demo.critics import RATINGS
from pipelines.kernels.measures import MEASURES
from tests.kernels.reference import check_nearest

UNSEEN_BY_MATT = ["The Night Listener", "Lady in the Water", "Just My Luck"]


def publish_critics(project, **settings):
    project.update_config({"type": "table", "path": str(RATINGS)}, shrinkage=0, aggregate="average", **settings)
    project.run_command("run")


def get_scores_for_matt(project):
    scores = dict(project.run_query("SELECT title, score FROM recommendations WHERE user_id = 'Matt'"))
    return [scores[title] for title in UNSEEN_BY_MATT]


@pytest.mark.parametrize(
    ("measure", "mick_and_jack", "predictions"),
    [
        ("euclidean", 0.2857142857, [3.368739, 2.778584, 2.160785]),
        ("pearson", 0.2112885637, [3.231860, 2.832550, 2.250948]),
        ("jaccard", 0.8333333333, [3.322581, 2.820000, 2.119048]),
    ],
)
def test_the_critics_by_user_knn(project, measure, mick_and_jack, predictions):
    publish_critics(project, model="user_knn", similarity=measure)
    pair = "Mick LaSalle", "Jack Matthews"
    in_table = project.run_query(
        "SELECT similarity FROM user_similarities WHERE (user_id, other_user_id) = (?, ?)", *pair
    )
    by_macro = project.run_query(f"SELECT {measure} FROM user_similarity(?, ?)", *pair)
    assert [in_table[0][0], by_macro[0][0]] == pytest.approx([mick_and_jack] * 2, abs=1e-10)
    assert get_scores_for_matt(project) == pytest.approx(predictions, abs=1e-6)


@pytest.mark.parametrize(
    ("measure", "nearest", "last"),
    [
        ("euclidean", ("Mick LaSalle", 0.4), ("Gene Seymour", 0.258246)),
        ("pearson", ("Lisa Rose", 0.991241), ("Michael Phillips", -1)),
    ],
)
def test_matts_nearest_and_last(project, measure, nearest, last):
    publish_critics(project, model="item_knn", similarity=measure)
    rows = project.run_query(
        "SELECT other_user_id, round(similarity, 6) FROM user_similarities WHERE user_id = 'Matt' ORDER BY rank"
    )
    assert (rows[0], rows[-1]) == (nearest, last)


def test_the_critics_by_item_knn(project):
    publish_critics(project, model="item_knn", similarity="euclidean")
    assert get_scores_for_matt(project) == pytest.approx([3.107120, 2.868767, 2.874409], abs=1e-6)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("column", "values"), [("rating", [-2, -0.5, 0, 1, 3]), ("rating", [-1.7, 0, 0.1, 8.3]), ("plays", [0, 1, 2, 950])]
)
def test_the_kernel_equals_the_macros(project, measure, column, values):
    random = np.random.default_rng(len(values))
    rows = [(user, item, random.choice(values)) for user in range(7) for item in range(7) if random.random() < 0.55]
    project.publish_rows(rows, ("user", "item", column), model="item_knn", similarity=measure, shrinkage=3)
    with duckdb.connect(project.file, read_only=True) as connection:
        for side in ("user", "item"):
            table = connection.sql(
                f"SELECT {side}_id, other_{side}_id, overlap, similarity, score FROM {side}_similarities"
            )
            stored = {(a, b): measurements for a, b, *measurements in table.fetchall()}
            assert stored
            for a, b in combinations("0123456", 2):
                query = f"SELECT overlap, {measure} FROM {side}_similarity(?, ?)"
                [(n, similarity)] = connection.execute(query, [a, b]).fetchall()
                expected = pytest.approx([n, similarity, similarity * n / (n + 3)], abs=1e-9) if n else None
                assert stored.get((a, b)) == stored.get((b, a)) == expected
                assert n or similarity == 0


@pytest.mark.parametrize("measure", MEASURES)
def test_movielens_against_brute_force(project, real_data, measure):
    archive = real_data / "ml-latest-small.zip"
    project.update_config({"type": "movielens", "path": str(archive)}, model="item_knn", similarity=measure)
    project.run_command("run")
    _, *ratings = csv.reader(io.StringIO(zipfile.ZipFile(archive).read("ml-latest-small/ratings.csv").decode()))
    users, items, values, _ = np.array(ratings).T
    (user_ids, rows), (item_ids, columns) = (np.unique(ids, return_inverse=True) for ids in (users, items))
    dense = np.full((len(user_ids), len(item_ids)), np.nan)
    dense[rows, columns] = values.astype(float)

    for side, ids, matrix, k in (("user", user_ids, dense, 20), ("item", item_ids, dense.T.copy(), 100)):
        longest_rows = np.argsort(np.isnan(matrix).sum(axis=1))[:3]
        for row in [*longest_rows, *np.random.default_rng(0).choice(len(ids), 12)]:
            query = f"SELECT other_{side}_id, score, overlap FROM {side}_similarities WHERE {side}_id = ? ORDER BY rank"
            entries = [
                (ids.searchsorted(other), *measurements)
                for other, *measurements in project.run_query(query, str(ids[row]))
            ]
            check_nearest(entries, row, matrix, measure, k, shrinkage=10)


def test_averages_that_are_mathematically_equal_are_ordered_by_popularity(project):
    random = np.random.default_rng(0)
    rows = [(user, f"{item:02}", random.integers(1, 6)) for user in range(30) for item in random.permutation(40)[:12]]
    project.publish_rows([*rows, *(("fan", f"{item:02}", 5) for item in range(9))], aggregate="average", top_n=31)
    like_counts = Counter(item for _, item, rating in rows if rating > 2.5)
    stored = project.run_query("SELECT item_id, score FROM recommendations WHERE user_id = 'fan' ORDER BY rank")
    assert sorted(stored) == [(f"{item:02}", 5) for item in range(9, 40)]
    assert stored == sorted(stored, key=lambda row: -like_counts[row[0]])
    assert project.run_query("SELECT item_id, score FROM recommend_to('fan')") == stored
