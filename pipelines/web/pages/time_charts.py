"""The charts of the Health page. All times are UTC."""

from datetime import UTC, datetime, timedelta
from math import ceil

from markupsafe import Markup
from pygal import XY, Histogram

from pipelines.web.pages.charts import Tick, compute_linear_ticks, create_chart, render_chart
from pipelines.web.pages.context import Row

HEIGHT = 190
MAX_MONTH_TICK_COUNT = 4

TimeSeries = list[tuple[datetime, float]]


def draw_time_series(series: list[TimeSeries], description: str, *, is_count: bool) -> Markup:
    """Draw one line for each of `series`. style.css colours them by their order."""
    times = [time for points in series for time, _ in points]
    values = [value for points in series for _, value in points]
    y_ticks = compute_linear_ticks(min(values), max(values), min_step=int(is_count), max_count=5)
    x_ticks = compute_time_ticks(min(times), max(times))
    margin = (x_ticks[-1][0] - x_ticks[0][0]) * 0.1 or 1
    x_range = (x_ticks[0][0] - margin, x_ticks[-1][0] + margin)
    chart = create_chart(XY, HEIGHT, x_ticks, y_ticks, xrange=x_range, range=(y_ticks[0][0], y_ticks[-1][0]))
    for points in series:
        dots = [
            {
                "value": (to_seconds(time), value),
                "tooltip": f"{time:%Y-%m-%d %H:%M} UTC: {value:{',' if is_count else '.3f'}}",
            }
            for time, value in points
        ]
        chart.add("", dots, dots_size=3)
    return render_chart(chart, description)


def draw_monthly_activity(months: list[Row]) -> Markup:
    """Draw a bar for each row of activity.sql. The x coordinate is the number of months since the year 0."""
    indices = [row["month"].year * 12 + row["month"].month - 1 for row in months]
    y_ticks = compute_linear_ticks(0, max(row["interaction_count"] for row in months), min_step=1, max_count=5)
    x_ticks = compute_month_ticks(indices[0], indices[-1])
    x_range = (indices[0], indices[-1] + 1)
    chart = create_chart(Histogram, HEIGHT, x_ticks, y_ticks, xrange=x_range, range=(0, y_ticks[-1][0]))
    bars = [
        {
            "value": (row["interaction_count"], index + 0.05, index + 0.95),
            "tooltip": f"{row['month']:%b %Y}: {row['interaction_count']:,}",
        }
        for index, row in zip(indices, months, strict=True)
    ]
    chart.add("", bars)
    return render_chart(chart, "Interactions by month")


def compute_time_ticks(start: datetime, end: datetime) -> list[Tick]:
    """Return ticks at `start`, `end` and midway, with labels that are precise enough to differ."""
    span = end - start
    pattern = "%Y-%m-%d" if span > timedelta(days=3) else "%d %b %H:%M" if span > timedelta(minutes=5) else "%H:%M:%S"
    times_by_label = {time.strftime(pattern): time for time in (start, start + span / 2, end)}
    return [(to_seconds(time), label) for label, time in times_by_label.items()]


def compute_month_ticks(first_index: int, last_index: int) -> list[Tick]:
    """Return ticks under the middle of the bars that they name, or at the start of a year."""
    min_stride = (last_index - first_index + 1) / MAX_MONTH_TICK_COUNT
    stride = next((stride for stride in (1, 2, 3, 6) if stride >= min_stride), 12 * ceil(min_stride / 18))
    indices = [index for index in range(first_index, last_index + 1) if index % stride == 0]
    if stride >= 12:
        return [(index, str(index // 12)) for index in indices]
    return [(index + 0.5, f"{datetime(index // 12, index % 12 + 1, 1):%b %Y}") for index in indices]


def to_seconds(time: datetime) -> float:
    return time.replace(tzinfo=UTC).timestamp()
