"""The reporting views and the macros, on data small enough to compute by hand."""

import json
from datetime import date, datetime

import pytest
from pytest import approx

from tests.project import Project
from tests.sql.reference import SECTIONS

JANUARY, FEBRUARY = "2024-01-31 23:00:00", "2024-02-01 01:00:00"
RATINGS = [
    ("ann", "a", 5, JANUARY), ("ann", "b", 4, FEBRUARY), ("ann", "c", 1, FEBRUARY),
    ("bob", "a", 4, JANUARY), ("bob", "b", 5, JANUARY), ("bob", "d", 5, FEBRUARY), ("bob", "c", 2, ""),
    ("cat", "e", 3, FEBRUARY),
]  # fmt: skip
ITEMS = [
    ("a", "Matrix, The (1999)", "Action|Sci-Fi"), ("b", "Alien (1979)", "Sci-Fi"), ("c", "Aliens (1986)", ""),
    ("d", "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)", "Romance"), ("e", "300 (2007)", "Action"),
    ("300", "Quiz Show (1994)", ""), ("f", "Seven (a.k.a. Se7en) (1995)", ""), ("g", "!!!", ""),
    ("h", "Atalante, L' (1934)", ""), ("i", "Fathers' Day (1997)", ""), ("j", "Matrix Reloaded, The (2003)", ""),
    ("k", "千と千尋の神隠し", ""), ("l", "100% Wolf | Trailer", ""),
]  # fmt: skip


def publish_films(project, **settings):
    project.write_rows(ITEMS, "items.csv", header=("item", "title", "tags"))
    project.update_config(project.write_rows(RATINGS) | {"items": "items.csv"}, **{"model": "item_knn"} | settings)
    project.run_command("run")
    return project


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return publish_films(Project(tmp_path_factory.mktemp("films")))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT item_id, tags, like_count, popularity FROM popular_items WHERE rank <= 3 ORDER BY rank",
            [("a", "Action, Sci-Fi", 2, 2 / 3), ("b", "Sci-Fi", 2, 2 / 3), ("d", "Romance", 1, 1 / 3)],
        ),
        ("FROM top_tags ORDER BY rank", [(1, "Sci-Fi", 2, 4), (2, "Action", 2, 3), (3, "Romance", 1, 1)]),
        (
            "FROM user_activity WHERE user_id = 'bob'",
            [("bob", 4, 3, 4.0, datetime.fromisoformat(JANUARY), datetime.fromisoformat(FEBRUARY))],
        ),
        ("FROM daily_activity ORDER BY day", [(date(2024, 1, 31), 3, 14 / 3), (date(2024, 2, 1), 4, 13 / 4)]),
        ("FROM monthly_activity ORDER BY month", [(date(2024, 1, 1), 3, 2), (date(2024, 2, 1), 4, 3)]),
        ("SELECT user_count, personalised_users, item_count, popular_share FROM coverage", [(3, 1, 13, 30 / 31)]),
        (
            "SELECT item_id, tags, because FROM recommended_items WHERE user_id = 'ann' AND rank = 1",
            [("d", "Romance", "Matrix, The (1999)")],
        ),
        ("SELECT title, like_title FROM items_like('the matrix', n := 1)", [("Alien (1979)", "Matrix, The (1999)")]),
        ("FROM items_like('no such film')", []),
        ("FROM search_items(' ')", []),
        ("SELECT item_id FROM recommend_to('ann', n := 1, tag := '')", [("d",)]),
        ("SELECT user_id, overlap FROM people_like('ann')", [("bob", 3)]),
        ("SELECT item_id, value_a, value_b FROM shared_items('ann', 'bob')", [("a", 5, 4), ("b", 4, 5), ("c", 1, 2)]),
        ("FROM shared_users('c', 'd')", [("bob", 2, 5)]),
        ("FROM why_recommended('ann', 'a')", []),
        ("SELECT kind, contribution FROM why_recommended('ann', 'e')", [("popular", 1 / 3)]),
        ("SELECT age_hours BETWEEN 0 AND 1, status FROM freshness", [(True, "succeeded")]),
    ],
)
def test_query_returns_expected_rows(films, query, expected):
    assert films.run_query(query) == expected


@pytest.mark.parametrize(
    ("call", "ids"),
    [
        *((f"{macro}({{user_id}})", "ann bob") for macro in ("people_like", "recommend_to")),
        *((f"{macro}({{user_id}}, 'bob')", "ann cat") for macro in ("shared_items", "user_similarity")),
        *((f"{macro}({{item_id}}, 'b')", "a d") for macro in ("shared_users", "item_similarity")),
        ("why_recommended({user_id}, 'd')", "ann cat"),
        ("why_recommended('ann', {item_id})", "d e"),
        ("recommend_for([{item_id}])", "a d"),
    ],
)
def test_a_macro_takes_a_column_with_the_name_of_one_of_its_own(films, call, ids):
    column = "user_id" if "user_id" in call else "item_id"
    joined = f"SELECT result.* FROM unnest(?) AS arguments ({column}), {call.format_map({column: column})} AS result"
    expected = [row for key in ids.split() for row in films.run_query("FROM " + call.format_map({column: repr(key)}))]
    assert expected
    assert sorted(films.run_query(joined, ids.split()), key=str) == [approx(row) for row in sorted(expected, key=str)]


@pytest.mark.parametrize(
    ("text", "exact", "others"),
    [
        ("The Matrix", "a", "j"), ("matrix", "a", "j"), (" the matrix 1999 ", "a", ""), ("Matrix, The (1999)", "a", ""),
        ("ALIEN", "b", "c"), ("alie", "", "b c"), ("amelie", "d", ""),
        ("Le fabuleux destin d\u2019Amélie Poulain", "d", ""),
        ("300", "300 e", ""), ("se7en", "f", ""), ("!!!", "g", ""), ("L'Atalante", "h", ""), ("fathers day", "i", ""),
        ("千と千尋の神隠し", "k", ""), ("千尋", "", "k"), ("100% wolf | trailer", "l", ""), ("100%", "", "l"),
        (".*", "", ""),
    ],
)  # fmt: skip
def test_search_items_matches_text_titles(films, text, exact, others):
    expected = [(item, True) for item in exact.split()] + [(item, False) for item in others.split()]
    assert films.run_query("SELECT item_id, is_exact FROM search_items(?)", text) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "item_knn", "hidden_items": ["b"]},
        {"model": "user_knn"},
        {"model": "user_knn", "aggregate": "average"},
        {"model": "item_knn", "aggregate": "average"},
        {"model": "blend"},
        {"model": "popular"},
    ],
    ids=str,
)
def test_contributions_add_up_to_the_stored_score(project, settings):
    stored = publish_films(project, **settings).run_query(
        "SELECT user_id, item_id, score, because FROM recommendations WHERE rank = 1"
    )
    assert len(stored) == 3
    for user, item, score, because in stored:
        reasons = project.run_query("SELECT because, contribution FROM why_recommended(?, ?)", user, item)
        assert sum(contribution for _, contribution in reasons) == approx(score)
        assert because is None or because in dict(reasons)


def test_private_and_hidden_items_appear_in_no_view_or_macro(project):
    def create_posts(*names, shared="yes"):
        return [
            {"href": f"https://example.org/{name}", "description": name, "tags": f"{name}-tag", "shared": shared}
            for name in names
        ]

    exports = {
        "ann": create_posts("common", "banned") + create_posts("secret", shared="no"),
        "bob": create_posts("common", "banned", "new"),
    }
    for user, posts in exports.items():
        (project.config.with_name(f"{user}.json")).write_text(json.dumps(posts))
        project.run_command("add", "data", "bookmarks", f"{user}.json", "--user", user, "--include-private")
    project.update_config(model="item_knn", hidden_items=["banned"])
    project.run_command("run")
    common, new, secret, banned = (f"'https://example.org/{name}'" for name in ("common", "new", "secret", "banned"))
    sources = [
        *SECTIONS["Reporting views"].split(),
        *(f"why_recommended('ann', {new})", "shared_items('ann', 'ann')", "search_items('e')", "items_like('common')"),
    ]

    assert "secret" in str(project.run_query("FROM items"))
    output = str([project.run_query(f"FROM {source}") for source in sources])
    assert "common-tag" in output
    assert "secret" not in output
    assert "banned" not in output
    for item in (secret, banned):
        for call in ("search_items({})", "items_like({})", "shared_users({}, {})", "why_recommended('bob', {})"):
            assert project.run_query("FROM " + call.format(item, common)) == []


def test_trending_rows_are_not_personalised(project):
    publish_films(project, model="trending")
    assert project.run_query("SELECT personalised_users, popular_share FROM coverage") == [(0, 1)]


def test_runs_and_source_errors(project):
    publish_films(project)
    project.update_config(project.write_rows(RATINGS[1:]), {"type": "table", "path": "gone.csv"})
    project.run_command("run", exit_code=3)

    assert project.run_query("SELECT status, failed_sources, interactions FROM run_health ORDER BY run_id") == [
        ("succeeded", 0, 8),
        ("partial", 1, 7),
    ]
    assert project.run_query("SELECT source FROM source_errors WHERE error LIKE '%gone.csv%'") == [("table gone.csv",)]
    assert project.run_query("SELECT count(*) FROM run_steps WHERE step = 'load' AND seconds > 0") == [(2,)]


def test_quality_is_compared_with_the_baseline(demo):
    query = "SELECT model, value, popular_value, times_popular FROM model_quality WHERE metric = 'ndcg@10'"
    values = {model: rest for model, *rest in demo.run_query(query, dataset="movies")}
    (value, *_), (baseline, *_) = values["auto"], values["popular"]
    assert values["auto"] == [value, baseline, approx(value / baseline)]
    assert value > baseline
