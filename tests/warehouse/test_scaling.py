"""Sources with different rating scales share a dataset."""

import random

import pyarrow as pa
import pytest

from connectors.batch import RatingScale
from pipelines.warehouse.scaling import map_ratings
from tests.workflow.samples import QUICK

STARS = [("ann", "a", 5), ("ann", "b", 1), ("bob", "a", 4)]
POINTS = [("me", "a", 10), ("me", "b", 7), ("me", "c", 2)]


def read_values(project):
    return dict(project.run_query("SELECT user_id, list(value ORDER BY item_id) FROM interactions GROUP BY user_id"))


def test_ratings_are_mapped_to_the_first_sources_scale_even_if_stored(project):
    stars, points = project.write_rows(STARS, "stars.csv"), project.write_rows(POINTS, "points.csv")
    project.update_config(stars, points, **QUICK)
    project.run_command("run")
    assert read_values(project) == {"ann": [5, 1], "bob": [4], "me": [5, 3.5, 1]}
    project.update_config(points, stars)
    project.run_command("run")
    assert read_values(project) == {"ann": [10, 2], "bob": [8], "me": [10, 7, 2]}
    assert project.run_query("SELECT neutral, highest FROM internal.scale") == [(5, 10)]


@pytest.mark.parametrize("seed", range(20))
def test_mapping_keeps_likes_and_order_and_is_reversible(seed):
    generator = random.Random(seed)
    source, target = (
        RatingScale(lowest, highest, neutral)
        for lowest, neutral, highest in (sorted(generator.sample(range(-10, 100), 3)) for _ in range(2))
    )
    values = sorted([*source, *(generator.uniform(source.lowest, source.highest) for _ in range(20))])
    mapped = map_ratings(pa.table({"value": [*values, None]}), source, target)
    *mapped_values, unrated = mapped["value"].to_pylist()
    assert unrated is None and mapped_values == sorted(mapped_values)
    assert [value > target.neutral for value in mapped_values] == [value > source.neutral for value in values]
    assert map_ratings(mapped, target, source)["value"].to_pylist()[:-1] == pytest.approx(values)
