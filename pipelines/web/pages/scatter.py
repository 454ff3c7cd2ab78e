"""The scatter plot of the Compare page."""

from math import ceil, expm1, isfinite, log, log1p, sqrt

from markupsafe import Markup
from pygal import XY

from pipelines.common.terminal import escape_control_characters
from pipelines.web.pages.charts import Tick, compute_linear_ticks, create_chart, render_chart
from pipelines.web.pages.context import Row
from pipelines.web.rendering import format_number

HEIGHT = 440
MAX_LABELLED_POINT_COUNT = 10
LABEL_WIDTH, LABEL_HEIGHT = 0.4, 0.06  # as shares of the plot's size
MAX_TICK_COUNT = 6
MIN_RADIUS, MAX_RADIUS = 5, 17


def draw_scatter_plot(points: list[Row], name_a: str, name_b: str, scale: Row) -> Markup:
    """Plot the rows of scatter.sql. Counts are on a log(1 + count) axis, which is how the measures treat them."""
    is_counts = scale["kind"] == "counts"
    coordinates = [point[axis] for point in points for axis in "xy"]
    if not is_counts:
        coordinates += [scale["lowest"], scale["highest"]]
    margin = (max(coordinates) - min(coordinates)) * 0.08 or 0.5
    low, high = min(coordinates) - margin, max(coordinates) + margin
    ticks = compute_count_ticks(low, high) if is_counts else compute_linear_ticks(low, high, max_count=9)
    ticks = [(position, label) for position, label in ticks if low <= position <= high]
    chart = create_chart(
        XY,
        HEIGHT,
        ticks,
        ticks,
        xrange=(low, high),
        range=(low, high),
        x_title=truncate_label(name_a, 44),
        y_title=truncate_label(name_b, 40),
        show_x_guides=True,
        print_labels=True,
    )
    # style.css colours the series by their order.
    chart.add("", [(low, low), (high, high)], show_dots=False)
    chart.add("", clip_line(points[0]["slope"], points[0]["intercept"], low, high), show_dots=False)
    largest_size = max(6, *(point["size"] for point in points))
    labels = choose_labels(points, low, high)
    dots = [create_dot(point, label, largest_size) for point, label in zip(points, labels, strict=True)]
    chart.add("", dots, stroke=False)
    return render_chart(chart, "Scatter plot of what the two share")


def compute_count_ticks(low: float, high: float) -> list[Tick]:
    """Return round counts whose log(1 + count) lies between `low` and `high`."""
    if high - low < 1:
        lowest, highest = max(expm1(low), 0), expm1(high)
        linear_ticks = compute_linear_ticks(lowest, highest, min_step=1 if highest - lowest >= 1 else 0)
        return [(log1p(count), label) for count, label in linear_ticks]
    for factors in ((1, 2, 5), (1, 3), (1,)):
        counts = [0, *(factor * 10**power for power in range(ceil(high / log(10)) + 1) for factor in factors)]
        counts = [count for count in counts if low <= log1p(count) <= high]
        if len(counts) <= MAX_TICK_COUNT:
            break
    stride = ceil(len(counts) / MAX_TICK_COUNT)
    return [(log1p(count), f"{count:,}" if count < 10**7 else f"{count:.0e}") for count in counts[::stride]]


def clip_line(slope: float | None, intercept: float, low: float, high: float) -> list[tuple[float, float]]:
    """Return the end points of the part of a line that lies within the plot."""
    if slope is None or not isfinite(slope):
        return []
    crossings = sorted((y - intercept) / slope for y in (low, high)) if slope else [low, high]
    start, end = max(low, crossings[0]), min(high, crossings[1])
    return [(x, slope * x + intercept) for x in (start, end)] if start < end else []


def choose_labels(points: list[Row], low: float, high: float) -> list[str]:
    """Return a label for each of a few points. One that would overlap an earlier label is empty."""
    if len(points) > MAX_LABELLED_POINT_COUNT:
        return [""] * len(points)
    labels = []
    positions: list[tuple[float, float]] = []
    for point in points:
        x, y = ((point[axis] - low) / (high - low) for axis in "xy")
        if any(abs(x - other_x) < LABEL_WIDTH and abs(y - other_y) < LABEL_HEIGHT for other_x, other_y in positions):
            labels.append("")
        else:
            positions.append((x, y))
            labels.append(list_names(point, 1, max_length=18 if 0.15 < x < 0.85 else 10))
    return labels


def create_dot(point: Row, label: str, largest_size: int) -> Row:
    radius = MIN_RADIUS + (MAX_RADIUS - MIN_RADIUS) * sqrt((point["size"] - 1) / (largest_size - 1))
    values = " and ".join(format_number(point[key]) for key in ("value_a", "value_b"))
    return {
        "value": (point["x"], point["y"]),
        "node": {"r": round(radius, 1)},
        "label": label,
        "tooltip": f"{list_names(point, 3, 80)}\n{values}",
    }


def list_names(point: Row, max_count: int, max_length: int) -> str:
    omitted_count = point["size"] - max_count
    names = "; ".join(truncate_label(name, max_length) for name in point["names"][:max_count])
    return f"{names} +{omitted_count:,}" if omitted_count > 0 else names


def truncate_label(text: str, max_length: int) -> str:
    """Also escapes control characters, which XML cannot hold."""
    return escape_control_characters(text if len(text) <= max_length else f"{text[: max_length - 1]}…")
