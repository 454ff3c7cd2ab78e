"""A source's rating scale, its outliers, and values that mean unrated."""

import random

import pytest

HALF_STARS = [step / 2 for step in range(1, 11)]
ONE_TO_TEN = list(range(1, 11))


def format_ratings(values):
    return "user,item,rating\n" + "".join(f"u{index % 17},i{index},{value}\n" for index, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (HALF_STARS * 30, (0, 5, 2.5)),
        (ONE_TO_TEN * 30, (0, 10, 5)),
        (list(range(101)) * 3, (0, 100, 50)),
        (list(range(21)) * 10, (0, 20, 10)),
        ([0, 1, 1], (0, 1, 0.5)),
        ([1, 2], (0, 5, 2.5)),
        ([-1, 1, 1, 0], (-1, 1, 0)),
        ([-2, -1, 0, 1, 2] * 50, (-2, 2, 0)),
        ([step / 100 for step in range(-995, 1000)], (-10, 10, 0)),
        ([0, 1, 2, 8, 9, 10] * 50, (0, 10, 5)),
        ([""], (0, 5, 2.5)),
    ],
)
def test_the_smallest_usual_scale_is_inferred(tables, values, expected):
    batch = tables.read_batch(format_ratings(values))
    assert (batch.scale, len(batch.interactions)) == (expected, len(values))


@pytest.mark.parametrize("outlier", [55, 10, -1, 5.5, 1e12])
def test_an_outlier_is_skipped_with_its_line(tables, outlier):
    batch = tables.read_batch(format_ratings([*HALF_STARS * 20, outlier, 3]))
    assert (batch.scale, len(batch.interactions)) == ((0, 5, 2.5), 201)
    assert batch.skipped == {"rating outside the scale": 1}
    assert "line 202" in batch.notes[0]


def test_a_small_source_keeps_an_outlier_but_not_its_scale(tables):
    batch = tables.read_batch(format_ratings([*HALF_STARS * 3, 55]))
    assert (batch.scale, len(batch.interactions)) == ((0, 5, 2.5), 31)
    assert "line 32: rating outside the scale" in batch.notes[0]


def test_under_one_percent_of_any_values_cannot_move_the_scale(tables):
    rng = random.Random(0)
    for _ in range(20):
        values, highest = rng.choice([(HALF_STARS, 5), (ONE_TO_TEN, 10)])
        values = rng.choices(values, k=rng.randrange(400, 900))
        outliers = rng.choices([-99, -1, 11, 55, 1000], k=len(values) // 101)
        batch = tables.read_batch(format_ratings(rng.sample(values + outliers, len(values + outliers))))
        assert (batch.scale.highest, len(batch.interactions)) == (highest, len(values))


@pytest.mark.parametrize(
    ("values", "marker"),
    [(ONE_TO_TEN, -1), (HALF_STARS, -999), (ONE_TO_TEN[4:], 0), ([-9.5, -3, 0.5, 4, 10], 99), (HALF_STARS, 55)],
)
def test_a_frequent_marker_requires_a_setting(tables, values, marker):
    content = format_ratings(values * 30 + [marker] * 9)
    assert f"--unrated {marker} " in tables.get_error(content)
    batch = tables.read_batch(content, unrated=[marker])
    assert (batch.interactions["value"].null_count, batch.skipped) == (9, {})
    assert batch.scale.highest == max(values)
    assert tables.read_batch(content, scale=(-1000, 1000)).interactions["value"].null_count == 0


def test_a_configured_scale_applies_to_a_small_source(tables):
    batch = tables.read_batch(format_ratings([1, 7, 8]), scale=(1, 7))
    assert (batch.scale, batch.interactions["value"].to_pylist()) == ((1, 7, 3.5), [1, 7])


def test_one_outlier_changes_no_recommendation(project):
    rng = random.Random(0)
    rows = [(f"u{user}", f"i{item}", rng.choice(HALF_STARS)) for user in range(30) for item in rng.sample(range(40), 9)]
    project.publish_rows(rows, model="item_knn")
    expected = project.run_query("FROM recommendations ORDER BY ALL")
    assert "line 272" in project.publish_rows([*rows, ("u0", "i0", 55)]).output
    assert project.run_query("FROM recommendations ORDER BY ALL") == expected


def test_each_source_is_mapped_onto_the_scale_of_the_first(project):
    first = project.write_rows([("ann", "a", 5), ("ann", "b", 3)], "stars.csv")
    project.update_config(first, project.write_rows([("bob", "a", 10), ("bob", "b", 4)], "points.csv"), model="popular")
    project.run_command("run")
    assert project.run_query("SELECT value FROM interactions ORDER BY user_id, item_id") == [(5,), (3,), (5,), (2,)]
