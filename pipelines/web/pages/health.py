"""Health: freshness, problems and their remedies, growth, quality and the latest runs."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from markupsafe import Markup

from pipelines.common.records import RunRecord
from pipelines.common.sql import Connection, to_records
from pipelines.services.status import list_runs
from pipelines.web.errors import DATASET_ERRORS
from pipelines.web.pages.context import Row, fetch_page_rows
from pipelines.web.pages.findings import list_findings
from pipelines.web.pages.time_charts import draw_monthly_activity, draw_time_series
from pipelines.web.reader import DatasetReader

RUN_COUNT = 12
MAX_MEASUREMENT_COUNT = 2
MAX_CHART_POINT_COUNT = 100


class Statistics(NamedTuple):
    """What Health shows of one published file. It is loaded once, since some of it reads every interaction."""

    runs: list[RunRecord]
    coverage: Row
    growth_chart: Markup | None
    activity_chart: Markup | None
    measurements: list[list[Row]]
    quality_chart: Markup | None


def build_health(reader: DatasetReader) -> Row:
    """Unlike the other pages, it does not need a readable file."""
    status = reader.get_status()
    statistics = None
    with suppress(*DATASET_ERRORS):  # `status` names the cause
        if status.file_state == "readable":
            statistics = reader.get_snapshot().get_cached(load_statistics)
    runs = list_runs(reader.dataset, statistics.runs if statistics else [], RUN_COUNT)
    summaries = {row["summary"] for rows in statistics.measurements for row in rows} if statistics else set()
    findings = list_findings(status, runs[0] if runs else None)
    return {
        "status": status,
        "now": datetime.now(UTC),
        "statistics": statistics,
        "findings": [finding for finding in findings if finding.message not in summaries],
        "runs": runs,
        "steps": list(dict.fromkeys(step for run in runs for step in run.step_seconds)),
        "longest_seconds": max((sum(run.step_seconds.values()) for run in runs), default=0),
    }


def load_statistics(connection: Connection) -> Statistics:
    growth_rows = fetch_page_rows(connection, "growth", n=MAX_CHART_POINT_COUNT)
    growth = [(row["started_at"], row["interactions"]) for row in growth_rows]
    months = fetch_page_rows(connection, "activity")
    quality_rows = fetch_page_rows(connection, "quality")
    measurements = [list(rows) for _, rows in groupby(quality_rows, itemgetter("measured_at", "split"))]
    latest_by_split = {rows[0]["split"]: rows for rows in measurements}
    latest_measurements = sorted(latest_by_split.values(), key=lambda rows: rows[0]["measured_at"], reverse=True)
    return Statistics(
        runs=[RunRecord(**row) for row in to_records(connection.table("runs").order("run_id DESC").limit(RUN_COUNT))],
        coverage=to_records(connection.table("coverage"))[0],
        growth_chart=draw_time_series([growth], "Interactions at each publish", is_count=True) if growth[1:] else None,
        activity_chart=draw_monthly_activity(months) if months else None,
        measurements=latest_measurements[:MAX_MEASUREMENT_COUNT],
        quality_chart=draw_quality_history(quality_rows),
    )


def draw_quality_history(rows: list[Row]) -> Markup | None:
    """Draw the published model and its baseline on the latest split, if that was measured more than once."""
    same_split = [row for row in rows if row["split"] == rows[-1]["split"]]
    published = [(row["measured_at"], row["value"]) for row in same_split if row["is_published"]]
    baseline = [
        (row["measured_at"], row["value"]) for row in same_split if row["model"] == (row["baseline"] or "popular")
    ]
    if len(published) < 2:
        return None
    series = [published[-MAX_CHART_POINT_COUNT:], baseline[-MAX_CHART_POINT_COUNT:]]
    return draw_time_series(series, "Quality over time, beside the baseline", is_count=False)
