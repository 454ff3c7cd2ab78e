"""The rating scale of a source: inferred so that outliers cannot move it, or taken from the `scale` setting."""

from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_UP, Context
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import RatingScale
from connectors.errors import SourceError
from connectors.readers.rows import Rows

MIN_ROWS_TO_SKIP_OUTLIERS = 200
MIN_ROWS_TO_IGNORE_OUTLIERS = 20  # in a smaller source, every value defines the scale
OUTLIER_FRACTION = 0.01
MAX_SAMPLE_SIZE = 2**18
MAX_HISTOGRAM_SIZE = 256
SENTINELS = {-9999, -999, -99, -9, 99, 999, 9999}
OUT_OF_SCALE = "rating outside the scale"

Histogram = Counter[float]


def apply_scale(rows: Rows, bounds: Sequence[float] | None = None, unrated: Sequence[float] = ()) -> RatingScale:
    """Return the scale of the `value` column of a source that has one partition, and skip its outliers.

    Values in `unrated` become null. `bounds` is the `scale` setting.

    Raises:
        SourceError: If a frequent value may mean "unrated" and neither setting says whether it does.
    """
    mask_unrated(rows, unrated)
    histogram = compute_histogram(rows)
    scale = choose_scale(histogram, bounds, rows.reader.name)
    handle_outliers(rows, scale, should_skip_outliers(histogram, bounds))
    return scale


def mask_unrated(rows: Rows, unrated: Sequence[float]) -> None:
    """Replace each value that is in `unrated` with null."""
    for marker in unrated:
        rows.set_column("value", pc.if_else(pc.equal(rows["value"], float(marker)), None, rows["value"]))


def compute_histogram(rows: Rows) -> Histogram:
    """Count the kept ratings by value. A large column is sampled, and a continuous one is rounded away from zero."""
    values = (rows["value"] if rows.is_kept is None else rows["value"].filter(rows.is_kept)).drop_null()
    stride = len(values) // MAX_SAMPLE_SIZE | 1
    sample = np.concatenate([[], *(chunk.to_numpy()[::stride] for chunk in values.chunks)])
    distinct_values, counts = np.unique(sample, return_counts=True)
    rounding = Context(prec=2 if len(distinct_values) > MAX_HISTOGRAM_SIZE else 17, rounding=ROUND_UP)
    histogram = Histogram()
    for value, count in zip(distinct_values.tolist(), counts.tolist(), strict=True):
        histogram[float(rounding.create_decimal(repr(value)))] += count * stride
    return histogram


def choose_scale(histogram: Histogram, bounds: Sequence[float] | None, source_name: str) -> RatingScale:
    """Return the scale that `bounds` gives, or else the smallest usual one that holds 99% of `histogram`.

    Raises:
        SourceError: If there are no `bounds` and a frequent value may mean "unrated".
    """
    if bounds:
        lowest, highest = bounds
        neutral = 0 if lowest < 0 else highest / 2
        return RatingScale(lowest, highest, neutral if lowest < neutral < highest else (lowest + highest) / 2)
    if (marker := _find_unrated_marker(histogram)) is not None:
        other_values = [value for value in histogram if value != marker]
        scale = _infer_scale(histogram)
        raise SourceError(
            f"{source_name}: {histogram[marker] / histogram.total():.0%} of the ratings are {marker:g}, and the rest "
            f"run from {min(other_values):g} to {max(other_values):g}. If {marker:g} means seen but not rated, pass "
            f"--unrated {marker:g} (`unrated = [{marker:g}]` in the config). If it is a rating, pass "
            f"--scale {scale.lowest:g} {scale.highest:g} (`scale` in the config), or the actual range."
        )
    return _infer_scale(histogram)


def should_skip_outliers(histogram: Histogram, bounds: Sequence[float] | None) -> bool:
    """Return whether the scale is certain enough to drop rows: it is configured, or inferred from many ratings."""
    return bool(bounds) or histogram.total() >= MIN_ROWS_TO_SKIP_OUTLIERS


def handle_outliers(rows: Rows, scale: RatingScale, should_skip: bool) -> None:
    """Skip the rows whose value is outside `scale`, or only report the first if not `should_skip`."""
    values = rows["value"]
    is_outlier = pc.or_(pc.less(values, float(scale.lowest)), pc.greater(values, float(scale.highest)))
    if not pc.any(is_outlier).as_py():
        return
    advice = f"The scale is {scale.lowest:g} to {scale.highest:g}; to change it, pass --scale LOW HIGH."
    if should_skip:
        rows.skip_where(is_outlier, OUT_OF_SCALE, advice)
    else:
        location = rows.reader.format_location(pc.index(is_outlier, pa.scalar(True)).as_py())
        rows.notes[OUT_OF_SCALE] = f"{location}: {OUT_OF_SCALE}. {advice}"


def _infer_scale(histogram: Histogram) -> RatingScale:
    row_count = histogram.total()
    max_outliers = max(int(row_count * OUTLIER_FRACTION), int(row_count >= MIN_ROWS_TO_IGNORE_OUTLIERS))
    negative_count = sum(count for value, count in histogram.items() if value < 0)
    if negative_count > max_outliers:
        highest = _round_up_bound(_find_robust_maximum(histogram, max_outliers))
        return RatingScale(-highest, highest, 0)
    non_negative = Histogram({value: count for value, count in histogram.items() if value >= 0})
    maximum = _find_robust_maximum(non_negative, max_outliers - negative_count)
    # A few low ratings are more likely to be out of 5 than out of 1 or 2.
    is_binary = maximum == 1 and (0 in histogram or row_count >= MIN_ROWS_TO_IGNORE_OUTLIERS)
    highest = _round_up_bound(maximum if is_binary or row_count >= MIN_ROWS_TO_SKIP_OUTLIERS else max(maximum, 5))
    return RatingScale(0, highest, highest / 2)


def _find_robust_maximum(histogram: Histogram, max_outliers: int) -> float:
    """Return the largest magnitude in `histogram` after ignoring its `max_outliers` largest."""
    values = sorted(histogram, key=abs, reverse=True)
    totals = accumulate(histogram[value] for value in values)
    return next((abs(value) for value, total in zip(values, totals, strict=True) if total > max_outliers), 0)


def _round_up_bound(value: float) -> float:
    """Round up to 1, 2, 5, 10, 20, 50, 100 and so on. With 5, 10 and 100 alone, no rating out of 20 would be a like."""
    power = 10.0 ** (len(str(int(value))) - 1)
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def _find_unrated_marker(histogram: Histogram) -> float | None:
    """Return the lowest or highest value if it is frequent and does not fit the distribution of the others."""
    row_count = histogram.total()
    frequent_values = [value for value, count in histogram.items() if count >= row_count * OUTLIER_FRACTION]
    for marker in sorted({min(frequent_values), max(frequent_values)}) if frequent_values else ():
        others = Histogram({value: count for value, count in histogram.items() if value != marker})
        maximum = _find_robust_maximum(others, int(others.total() * OUTLIER_FRACTION))
        if marker == 0:
            low_count = sum(count for value, count in others.items() if value <= max(2, maximum / 5))
            is_marker = maximum > 2 and histogram[marker] > 2 * low_count
        elif marker == -1:
            negative_count = sum(count for value, count in others.items() if value < 0)
            is_marker = maximum > 1 and negative_count <= histogram[marker] / 10
        elif abs(marker) >= 2 * maximum > 2:
            # A single row is an outlier that `_infer_scale` ignores.
            is_repeated = histogram[marker] > 1 and row_count >= MIN_ROWS_TO_IGNORE_OUTLIERS and maximum >= 5
            is_marker = is_repeated or (marker in SENTINELS and (marker < 0 or maximum <= 10))
        else:
            is_marker = False
        if is_marker:
            return marker
    return None
