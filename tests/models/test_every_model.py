"""What holds for every model. A name added to MODEL_NAMES is tested here automatically."""

from collections import defaultdict

import numpy as np
import pytest

from pipelines.config.models import MODEL_NAMES
from pipelines.models.recommender import recommend_to_users
from pipelines.models.registry import TRAINERS
from pipelines.tuning.selection import select_model
from tests.models.samples import (
    ITEMS_PER_TASTE,
    START,
    TASTE_COUNT,
    assert_sql_matches_stored_lists,
    build_training,
    generate_taste_rows,
    get_taste,
)
from tests.project import Project

TOP_N = 8
BASELINES = ("popular", "trending")
HIDDEN = "i0-00"
ITEMS = [f"i{taste}-{item:02}" for taste in range(TASTE_COUNT) for item in range(ITEMS_PER_TASTE)]
EDGE_CASE_ROWS = [
    *(("has-nearly-all", item, 4, START) for item in ITEMS[:-3]),
    *(("likes-nothing", item, 1, START) for item in ITEMS[1:6]),
    ("undated", "i1-01", 5, None),
    ("undated", "i1-02", 4, START),
    ("has-unrated", "i2-01", 5, START),
    *(("has-unrated", item, None, START) for item in ITEMS[62:80]),
    ("loner", "only-theirs", 5, START),
]
ROWS = generate_taste_rows() + EDGE_CASE_ROWS


def configure_dataset(project, rows, **settings):
    items = [
        (item, f"taste{item[1]}|shade{item[1]}{item[-1]}|{'odd' if int(item[-1]) % 2 else 'even'}", int(item[-2:]))
        for item in ITEMS
    ]
    project.write_rows(items, "items.csv", ("item", "tags", "size"))
    project.update_config(project.write_rows(rows) | {"items": "items.csv"}, top_n=TOP_N, **settings)


@pytest.fixture(scope="module", params=MODEL_NAMES)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def published(model, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp(model))
    configure_dataset(project, ROWS, model=model, hidden_items=[HIDDEN], threads=1)
    project.run_command("run")
    return project


def read_histories(project):
    histories = defaultdict(dict)
    for user, item, value in project.run_query("SELECT user_id, item_id, value FROM interactions"):
        histories[user][item] = value
    return histories


def compute_own_taste_share(project):
    rows = project.run_query("SELECT user_id, item_id FROM recommendations WHERE user_id SIMILAR TO 'u\\d-.*'")
    return np.mean([item[0] == "i" and get_taste(user) == get_taste(item) for user, item in rows])


def test_the_registry_has_every_name_but_auto():
    assert {"auto", *TRAINERS} == set(MODEL_NAMES)


def test_everyone_gets_top_n_unseen_items_while_that_many_exist(published):
    lists = published.run_query(
        "SELECT user_id, list(item_id), list(rank ORDER BY rank) FROM recommendations GROUP BY 1"
    )
    histories = read_histories(published)
    assert len(lists) == len(histories)
    for user, items, ranks in lists:
        unseen = {*ITEMS, "only-theirs"} - {HIDDEN, *histories[user]}
        assert set(items) <= unseen
        assert len(set(items)) == min(TOP_N, len(unseen))
        assert ranks == list(range(1, len(items) + 1))


def test_it_finds_users_tastes(published, model):
    share = compute_own_taste_share(published)
    assert share < 0.35 if model in BASELINES else share > 0.9


def test_sql_scores_as_the_kernels_do(published):
    assert_sql_matches_stored_lists(published, sorted({row[0] for row in ROWS}))


@pytest.mark.parametrize("user", ["u1-5", "likes-nothing"])
def test_contributions_add_up_and_the_reason_is_the_largest(published, user):
    [(item, score, reason)] = published.run_query("SELECT item_id, score, because FROM recommend_to(?, n := 1)", user)
    rows = published.run_query("SELECT because, contribution FROM why_recommended(?, ?)", user, item)
    assert sum(contribution for _, contribution in rows) == pytest.approx(score, abs=1e-9)
    assert dict(rows)[reason] == rows[0][1]


def test_the_reason_is_a_liked_item_or_a_neighbour(published, model):
    histories = read_histories(published)
    for user, item, row_model, reason in published.run_query(
        "SELECT user_id, item_id, model, because FROM recommendations"
    ):
        if row_model in BASELINES:
            assert reason is None
        elif model == "user_knn":
            assert item in histories[reason]
        else:
            assert histories[user][reason] > 2.5


def test_a_newcomers_score_is_the_sum_of_item_weights_and_the_reason_its_largest_term(published, model):
    liked, terms = ["i2-01", "i2-02", "i2-13"], defaultdict(dict)
    query = "SELECT item_id, other_item_id, weight FROM item_weights WHERE item_id IN ?"
    for own, other, weight in published.run_query(query, liked):
        terms[other][own] = weight
    rows = published.run_query("SELECT item_id, score, because FROM recommend_for(?) WHERE because IS NOT NULL", liked)
    assert len(rows) == (0 if model in BASELINES else TOP_N)
    for item, score, reason in rows:
        assert get_taste(item) == 2
        assert terms[item][reason] == max(terms[item].values())
        assert score / sum(terms[item].values()) == pytest.approx(rows[0][1] / sum(terms[rows[0][0]].values()))


def test_a_newcomers_dislike_only_counts_against(published, model):
    query = "SELECT item_id, score FROM recommend_for(?, ratings := ?, n := 200) WHERE because IS NOT NULL"
    assert published.run_query(query, ["i2-01"], [1]) == []
    indifferent = dict(published.run_query(query, ["i2-01", "i2-02"], [5, 2.5]))
    averse = dict(published.run_query(query, ["i2-01", "i2-02"], [5, 1]))
    assert all(score <= indifferent[item] for item, score in averse.items())
    assert model in BASELINES or sum(averse.values()) < sum(indifferent.values())


def test_tags_and_filters_all_apply_before_ranking(published):
    rows = published.run_query(
        "SELECT item_id FROM recommend_to('u0-0', n := 25, tag := 'Odd', tags := ['taste2'], filters := ['size<10'])"
    )
    assert sorted(rows) == [(f"i2-0{number}",) for number in (1, 3, 5, 7, 9)]


def test_unknown_users_and_those_who_like_nothing_get_a_baseline(published, model):
    expected = "trending" if model == "trending" else "popular"
    assert published.run_query("SELECT model FROM recommend_to('stranger')") == [(expected,)] * TOP_N
    if model != "user_knn":  # which recommends what users with the same dislikes like
        query = "SELECT DISTINCT model FROM recommendations WHERE user_id = 'likes-nothing'"
        assert published.run_query(query) == [(expected,)]


def test_a_hidden_item_is_in_no_result(published):
    assert published.run_query("FROM item_weights WHERE ? IN (item_id, other_item_id)", HIDDEN) == []
    assert published.run_query("FROM recommendations WHERE ? IN (item_id, because)", HIDDEN) == []
    assert published.run_query("FROM recommend_for(['i0-01'], n := 200) WHERE item_id = ?", HIDDEN) == []


def test_weights_are_finite_and_never_link_an_item_to_itself(published):
    assert published.run_query("FROM item_weights WHERE item_id = other_item_id OR NOT isfinite(weight)") == []


def test_predicted_ratings_lie_within_the_scale(published):
    assert published.run_query("FROM recommendations WHERE (predicted_rating BETWEEN 1 AND 5) IS NOT true") == []


def test_threads_and_the_order_of_rows_change_nothing(published, model, project):
    configure_dataset(project, sorted(ROWS, key=lambda row: row[1]), model=model, hidden_items=[HIDDEN], threads=3)
    project.run_command("run")
    assert project.read_tables() == published.read_tables()


@pytest.mark.parametrize("name", ["auto", "item_knn"])
@pytest.mark.parametrize(
    ("liked", "disliked"), [((8, 10), (1, 4)), ((1,), (0,)), ((0.5, 10), (-10, -0.5))], ids=["1-10", "0-1", "signed"]
)
def test_a_dislike_is_not_a_like_on_any_scale(project, name, liked, disliked):
    configure_dataset(project, generate_taste_rows(40, liked, disliked), model=name)
    project.run_command("run")
    assert compute_own_taste_share(project) > 0.9


@pytest.mark.parametrize(
    "ratings", [[[3]], [[0, 0]], [[1, 0], [1, 2]], [[5, 0], [0, 5]]], ids=["one", "none", "disliked", "disjoint"]
)
def test_almost_no_data_gives_the_fallback_list(model, ratings):
    training = build_training(np.array(ratings))
    ranking = recommend_to_users(select_model(model, training).model, training.data, training.executor, 5).ranking
    assert ranking.lengths.tolist() == (np.array(ratings) == 0).sum(axis=1).tolist()
    assert (ranking.payload < 0).all()
