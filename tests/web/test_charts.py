"""Every tick of an axis has a label of its own, which states its value."""

from datetime import datetime, timedelta
from math import expm1, log1p
from random import Random

import pytest

from pipelines.web.pages.charts import compute_linear_ticks
from pipelines.web.pages.scatter import compute_count_ticks
from pipelines.web.pages.time_charts import compute_month_ticks, compute_time_ticks


def parse_labels(ticks):
    return [float(label.replace(",", "")) for _, label in ticks]


def test_linear_ticks_enclose_the_range():
    random = Random(0)
    for _ in range(500):
        low = random.choice([0, 1, -1]) * 10 ** random.uniform(-3, 9)
        high = low + random.choice([0, 1, 1]) * 10 ** random.uniform(-3, 9)
        ticks = compute_linear_ticks(low, high)
        assert parse_labels(ticks) == pytest.approx([value for value, _ in ticks], rel=1e-12)
        assert 2 <= len(set(parse_labels(ticks))) == len(ticks) <= 6
        assert ticks[0][0] <= low <= high <= ticks[-1][0]


def test_count_ticks_state_their_counts():
    random = Random(0)
    for _ in range(500):
        low = log1p(10 ** random.uniform(-1, 6))
        high = low + 10 ** random.uniform(-2, 1.2)
        ticks = [tick for tick in compute_count_ticks(low, high) if low <= tick[0] <= high]
        assert parse_labels(ticks) == pytest.approx([expm1(position) for position, _ in ticks])
        assert 1 <= len(set(parse_labels(ticks))) == len(ticks) <= 6


def test_time_ticks_have_distinct_labels():
    start = datetime(2024, 3, 1)
    for seconds in (0, 0.4, 1, 2, 70, 400, 86_400, 300_000, 10**9):
        labels = [label for _, label in compute_time_ticks(start, start + timedelta(seconds=seconds))]
        assert len(set(labels)) == len(labels) >= 1
    for month_count in range(1, 400):
        labels = [label for _, label in compute_month_ticks(2000 * 12 + 5, 2000 * 12 + 4 + month_count)]
        assert 1 <= len(set(labels)) == len(labels) <= 7
