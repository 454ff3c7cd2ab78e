"""The rules of a list: trends, repeats, variety, availability, privacy and content."""

from collections import Counter

import duckdb
import numpy as np
import pytest

from pipelines.models.history import Histories
from pipelines.models.recommender import Recommender
from pipelines.warehouse.model_input import read_model_input
from pipelines.warehouse.model_tables import read_model
from tests.models.samples import (
    DAY,
    HOUR,
    START,
    assert_sql_matches_stored_lists,
    generate_sequence_rows,
    generate_shop_rows,
    generate_taste_rows,
    get_notes,
    write_bookmarks,
)
from tests.project import Project

SHOP_HEADER = ("user", "item", "timestamp")
SHOP_USERS = [f"u{number % 4}-{number}" for number in range(260)]
TOPICS = {"rust": "borrow checker", "soup": "lentil broth", "hiking": "alpine trail"}


@pytest.fixture(scope="module", params=[False, True], ids=["new items", "repeats"])
def shop(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    project.publish_rows(generate_shop_rows(), SHOP_HEADER, repeats=request.param, top_n=10)
    project.has_repeats = request.param
    return project


def test_sql_agrees_on_trends_and_repeats(shop):
    assert_sql_matches_stored_lists(shop, SHOP_USERS)


def test_the_current_season_is_recommended_and_past_ones_are_not(shop):
    seasons = Counter(item[:6] for (item,) in shop.run_query("SELECT item_id FROM recommendations WHERE rank <= 3"))
    assert seasons["autumn"] > 10 * (seasons["spring"] + seasons["summer"])
    rows = shop.run_query("SELECT item_id[:6], model FROM recommend_to('stranger', n := 5)")
    assert rows == [("autumn", "trending")] * 5


def test_a_row_is_trending_exactly_when_trends_give_half_of_its_score(shop):
    rows = shop.run_query(
        "SELECT DISTINCT ON (model) user_id, item_id, model, because, score FROM recommend_to_users(?, n := 200)",
        SHOP_USERS[:20],
    )
    assert {row[2] for row in rows} == {"blend", "trending"}
    for user, item, model, reason, score in rows:
        kinds = dict(shop.run_query("SELECT kind, sum(contribution) FROM why_recommended(?, ?) GROUP BY 1", user, item))
        assert sum(kinds.values()) == pytest.approx(score, abs=1e-9)
        assert (kinds["trending"] >= score / 2) == (model == "trending") == (reason is None)


def test_a_staple_is_recommended_again_only_with_repeats(shop):
    query = "SELECT item_id, because, rank FROM recommendations SEMI JOIN interactions USING (user_id, item_id)"
    staples = [
        (item, reason) for item, reason, rank in shop.run_query(query) if item.startswith("staple") and rank == 1
    ]
    assert len(staples) > 240 if shop.has_repeats else shop.run_query(query) == []
    assert all(item == reason for item, reason in staples)
    assert shop.run_query("FROM recommend_for(['staple-1'], n := 200) WHERE item_id = 'staple-1'") == []


def test_the_run_states_its_lift_over_the_best_baseline(shop):
    [(baseline, low, cutoff_at, summary)] = shop.run_query(
        "SELECT baseline, lift_low, cutoff_at, summary FROM model_quality WHERE is_published AND metric = 'ndcg@10'"
    )
    assert baseline == ("buy_again" if shop.has_repeats else "trending")
    assert low > 0
    assert f"after {cutoff_at:%Y-%m-%d}, auto did" in summary
    assert summary in get_notes(shop)


def test_a_model_that_is_read_back_ranks_a_newcomer_as_sql_does(shop):
    with duckdb.connect(shop.file, read_only=True) as connection:
        (data, catalogue), model = read_model_input(connection), read_model(connection)
    item_ids, matrix = catalogue.item_ids.to_pylist(), data.matrix[[0]]
    matrix.data[:] = np.log(2)
    histories = Histories(matrix, np.zeros(matrix.nnz, np.int64))
    ranking = Recommender(model, data.scale).rank_items(histories, 70, data.is_recommendable)
    rows = shop.run_query(
        "SELECT item_id, score FROM recommend_for(?, n := 70)", [item_ids[key] for key in matrix.indices]
    )
    assert rows == [
        (item_ids[key], pytest.approx(score)) for key, score in zip(ranking.indices, ranking.scores, strict=True)
    ]


def test_sequence_follows_the_direction_of_histories(project):
    items = [f"i{item:03}" for item in range(60, 70)]
    routes = {"forward": items, "jumper": ["i010", "i011", "i012", "i013", *items[:4]]}
    rows = [(user, item, 5, START + HOUR * index) for user in routes for index, item in enumerate(routes[user])]
    project.publish_rows(generate_sequence_rows() + rows, model="sequence", top_n=3)
    lists = dict(project.run_query("SELECT user_id, list(item_id) FROM recommendations GROUP BY user_id"))
    assert all("i070" <= item <= "i079" for item in lists["forward"])
    assert all("i064" <= item <= "i073" for item in lists["jumper"])


def test_max_per_reason_demotes_without_dropping(project):
    query = "SELECT item_id, because FROM recommend_for(['i0-01', 'i1-01'], ratings := [5, 2.6], n := ?)"
    project.publish_rows(generate_taste_rows(), model="item_knn")
    plain = project.run_query(query, 60)
    project.publish_rows(generate_taste_rows(), max_per_reason=3)
    varied = project.run_query(query, 60)
    assert [reason for _, reason in plain[:6]] == ["i0-01"] * 6
    assert [reason for _, reason in varied[:6]] == ["i0-01"] * 3 + ["i1-01"] * 3
    assert set(varied) == set(plain)
    assert project.run_query(query, 7) == varied[:7]
    assert_sql_matches_stored_lists(project, ["u0-0", "u1-1", "u2-2"])


@pytest.mark.parametrize("model", ["item_knn", "user_knn"])
def test_sql_agrees_on_averages(project, model):
    rows = generate_taste_rows(24, liked=(0, 3, 10), disliked=(-10, -1))
    project.publish_rows(rows, model=model, aggregate="average", top_n=70)
    assert_sql_matches_stored_lists(project, sorted({row[0] for row in rows}))


def test_stock_and_dismissals_change_the_lists_without_a_refit(project):
    def publish_with_stock(sold_out):
        stock = [(item, int(item != sold_out)) for item in sorted({row[1] for row in rows})]
        project.write_rows(stock, "items.csv", ("item", "stock"))
        project.update_config(
            project.write_rows(rows) | {"items": "items.csv"}, item_filters=["stock>0"], max_per_reason=0
        )
        project.run_command("run")
        return project.run_query("SELECT item_id, score FROM recommendations WHERE user_id = 'u0-0' ORDER BY rank")

    rows = generate_taste_rows()
    before = publish_with_stock(None)
    project.run_command("dismiss", "data", "u0-0", before[1][0])
    after = publish_with_stock(before[0][0])
    assert "not refitted" in get_notes(project)
    assert (after[:18], len(after)) == (before[2:], 20)
    assert_sql_matches_stored_lists(project, ["u0-0", "u1-1"])


def generate_bookmarks(user, topic, is_private=False, count=6):
    return [
        (f"https://{user}{number}.example/{topic}", f"{TOPICS[topic]} by {user}", topic, is_private)
        for number in range(count)
    ]


def test_friends_without_common_links_get_their_own_topics(project):
    interests = {"ann": ("rust", "soup"), "bob": ("soup", "hiking"), "cyd": ("hiking", "rust")}
    sources = [
        write_bookmarks(project, user, [link for topic in topics for link in generate_bookmarks(user, topic)])
        for user, topics in interests.items()
    ]
    project.update_config(*sources, top_n=10)
    project.run_command("run")
    rows = project.run_query("SELECT user_id, split_part(item_id, '/', -1), model FROM recommendations")
    assert len(rows) == 30
    assert all(topic in interests[user] and model == "blend" for user, topic, model in rows)


@pytest.mark.parametrize("model", ["auto", "user_knn"])
def test_private_rows_inform_only_their_owner(project, model):
    public = {
        user: [link for topic in TOPICS for link in generate_bookmarks("all", topic)[number:]]
        for number, user in enumerate(("bob", "cyd"))
    }
    own = generate_bookmarks("ann", "soup", is_private=True, count=2) + public["bob"][-1:] * (model == "user_knn")
    sources = [write_bookmarks(project, user, links) for user, links in (public | {"ann": own}).items()]
    project.update_config(*sources, model=model)
    project.run_command("run")
    query = "FROM recommendations WHERE user_id != 'abe' ORDER BY ALL"
    before, weights = project.run_query(query), project.run_query("FROM item_weights ORDER BY ALL")
    if model == "auto":
        top = project.run_query("SELECT item_id[-4:], because FROM recommend_to('ann', n := 3)")
        assert top == [("soup", "lentil broth by ann")] * 3
        assert "by ann" not in str([row for row in before if row[0] != "ann"] + weights)
        assert (
            project.run_query(
                "FROM recommend_for(?) WHERE because IS NOT NULL",
                [project.run_query("SELECT item_id FROM items WHERE item_id LIKE '%ann0%'")[0][0]],
            )
            == []
        )

    secrets = [(url, "secret alpine trail", "hiking", True) for url, *_ in own + public["bob"][:4]]
    project.update_config(*sources, write_bookmarks(project, "abe", secrets + generate_bookmarks("abe", "rust", True)))
    project.run_command("run")
    assert project.run_query(query) == before
    assert project.run_query("FROM item_weights ORDER BY ALL") == weights
    assert_sql_matches_stored_lists(project, ["abe", "ann", "bob", "cyd"])


def test_one_users_later_export_does_not_define_trends(project):
    export = [("me", f"spring-{number}", START + 900 * DAY + number) for number in range(5)]
    project.publish_rows(generate_shop_rows(60) + export, SHOP_HEADER, model="trending")
    seasons = [season for (season,) in project.run_query("SELECT item_id[:6] FROM recommend_to('stranger', n := 10)")]
    assert seasons[0] == "autumn"
    assert "spring" not in seasons


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        ([("ann", "a", 5), ("bob", "b", 5)], {}, "too few users share an item"),
        (generate_taste_rows(8), {"neutral_rating": 5}, "above the neutral rating of 5"),
        (
            generate_taste_rows(8),
            {"model": "tags", "hidden_items": sorted({row[1] for row in generate_taste_rows(8)})},
            "hidden_items",
        ),
    ],
    ids=["overlap", "scale", "hidden"],
)
def test_a_run_with_little_to_recommend_names_the_cause(project, rows, settings, cause):
    project.publish_rows(rows, **settings)
    assert cause in get_notes(project)


def test_filters_and_privacy_are_named_as_causes(project):
    project.write_rows([("i0-01", 0)], "items.csv", ("item", "stock"))
    project.update_config(project.write_rows(generate_taste_rows(8)) | {"items": "items.csv"}, item_filters=["stock>0"])
    assert "pass item_filters (stock>0)" in project.run_command("run").stderr
    sources = [write_bookmarks(project, user, generate_bookmarks("all", "soup", True)) for user in ("ann", "bob")]
    project.update_config(*sources, dataset="links")
    assert "12 of 12 rows are private" in project.run_command("run", "links").stderr
