"""The status of a dataset: its file, its last run and its schedule."""

import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import duckdb
from pydantic import BaseModel

from connectors.errors import TastebudError
from pipelines.common.records import NO_ROWS_NOTE, RunRecord, merge_run_records
from pipelines.common.serve_lock import is_served, read_paused_datasets
from pipelines.common.sql import fetch_records
from pipelines.config.dataset import DatasetConfig
from pipelines.config.schedule import compute_next_run
from pipelines.warehouse.connections import FileInUseError
from pipelines.warehouse.integrity import describe_damage, find_damage
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.run_log import RunLog

OVERDUE_GRACE_PERIOD = timedelta(minutes=10)
MAX_LOGGED_RUN_COUNT = 20

FileState = Literal["unpublished", "readable", "missing", "locked", "damaged"]


class Status(BaseModel):
    """The output of `tastebud status` for one dataset. The model and the row counts describe the published file."""

    dataset: str
    # The last run's status, but "failed" if the file is missing or damaged, and "unknown" if its record is unreadable.
    status: Literal["never run", "succeeded", "partial", "failed", "unknown"] = "never run"
    error: str | None = None
    file_state: FileState
    is_overdue: bool = False
    is_running: bool
    is_served: bool
    is_paused: bool
    last_run_at: datetime | None = None
    published_at: datetime | None = None
    next_run_at: datetime | None = None
    model: str | None = None
    users: int | None = None
    items: int | None = None
    interactions: int | None = None
    recommendations: int | None = None
    file_bytes: int | None = None
    skipped: dict[str, int] = {}
    exports: dict[str, str] = {}
    export_errors: dict[str, str] = {}
    notes: list[str] = []

    @property
    def exit_status(self) -> str:
        """The run status that determines the command's exit code."""
        return "failed" if self.is_overdue else self.status


class _FileReport(NamedTuple):
    state: FileState
    problem: str | None = None
    publishing_run: RunRecord | None = None
    runs: Sequence[RunRecord] = ()  # those of the file that may determine the status


def get_status(dataset: DatasetConfig, config_path: Path) -> Status:
    """Return the status of `dataset`. An unusable file is reported in the result and raises nothing."""
    has_state = _can_read_state(dataset)
    logged_runs = list_runs(dataset, [], MAX_LOGGED_RUN_COUNT)[::-1]
    report = _check_file(dataset) if dataset.file.exists() else _check_absent_file(dataset, logged_runs)
    status = Status(
        dataset=dataset.name,
        file_state=report.state,
        is_running=has_state and RunLog(dataset).is_running(),
        is_served=has_state and is_served(dataset.state_directory),
        is_paused=has_state and dataset.name in read_paused_datasets(dataset.state_directory),
    )
    if report.publishing_run:
        _add_publishing_run(status, report.publishing_run, dataset.file)
    if runs := merge_run_records([*report.runs, *logged_runs]):
        last_run = _find_last_run(dataset, runs)
        _add_last_run(status, last_run)
        status.exports, status.export_errors = runs[-1].exports, runs[-1].export_errors
        last_activity_at = (last_run.finished_at or last_run.started_at).replace(tzinfo=UTC)
    else:
        has_file = dataset.file.exists()
        status.status = "unknown" if has_file else "never run"
        last_activity_at = datetime.fromtimestamp((dataset.file if has_file else config_path).stat().st_mtime, UTC)
    if report.state in ("missing", "damaged"):
        status.status, status.error = "failed", report.problem
    elif report.problem:
        status.notes.append(report.problem)
    if not has_state:
        status.notes.append(f"This account cannot read {dataset.state_directory}, so only the last publish is known.")
    if not status.is_paused:
        status.next_run_at = compute_next_run(dataset.schedule, dataset.timezone, datetime.now(UTC))
        status.is_overdue = has_state and _has_missed_two_runs(dataset, last_activity_at)
    return status


def list_runs(dataset: DatasetConfig, published_runs: Iterable[RunRecord], limit: int) -> list[RunRecord]:
    """Return the last `limit` runs that have ended, newest first, from the `runs` table's rows and the run log."""
    logged_runs = RunLog(dataset).read_ended_records(limit) if _can_read_state(dataset) else []
    return merge_run_records([*published_runs, *logged_runs])[::-1][:limit]


def _find_last_run(dataset: DatasetConfig, runs: list[RunRecord]) -> RunRecord:
    """`forget` and `remove` read no source, so their success must hide neither a failure nor a stopped scheduler."""
    source_runs = [run for run in runs if run.status != "succeeded" or run.has_read_sources]
    return source_runs[-1] if source_runs and dataset.sources else runs[-1]


def _can_read_state(dataset: DatasetConfig) -> bool:
    """Only its owner can enter the state directory, although other accounts may be able to read the dataset."""
    return not dataset.state_directory.exists() or os.access(dataset.state_directory, os.X_OK, effective_ids=True)


def _check_file(dataset: DatasetConfig) -> _FileReport:
    try:
        with open_read_only(dataset) as connection:
            if damaged_objects := find_damage(connection, verify_contents=False):
                problem = describe_damage(dataset.file, damaged_objects)
                return _FileReport("damaged", f"{problem} The next run rebuilds what the sources still hold.")
            rows = fetch_records(connection, "queries/last_run")
            source_rows = fetch_records(connection, "queries/last_source_run")
    except FileInUseError as error:
        return _FileReport("locked", str(error))
    except TastebudError as error:
        return _FileReport("damaged", str(error))
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        return _FileReport("damaged", f"{dataset.file} is damaged. Restore a backup, or move it away. {cause}")
    if not rows:
        return _FileReport(
            "readable", "A client has emptied the runs table, so sizes are unknown until the next publish."
        )
    return _FileReport("readable", None, RunRecord(**rows[0]), [RunRecord(**row) for row in [*source_rows, *rows]])


def _check_absent_file(dataset: DatasetConfig, logged_runs: list[RunRecord]) -> _FileReport:
    if not _can_read_state(dataset):
        return _FileReport("unpublished")
    run_log = RunLog(dataset)
    if logged_runs:
        was_published = logged_runs[-1].status != "failed" and NO_ROWS_NOTE not in logged_runs[-1].notes
    else:  # only a publish empties the run log
        was_published = run_log.directory.exists() and not run_log.is_running() and not run_log.read_records(1)
    if was_published and not dataset.file.exists():  # a run may have just published it
        advice = f"Move it back or restore a backup, or rebuild it with `tastebud run {dataset.name}`."
        return _FileReport("missing", f"{dataset.file.name} was published, but has been moved or deleted. {advice}")
    return _FileReport("unpublished")


def _add_publishing_run(status: Status, run: RunRecord, path: Path) -> None:
    status.published_at = run.finished_at and run.finished_at.replace(tzinfo=UTC)
    status.model, status.users, status.items = run.model, run.users, run.items
    status.interactions, status.recommendations = run.interactions, run.recommendations
    status.file_bytes, status.skipped, status.notes = path.stat().st_size, run.skipped, list(run.notes)


def _add_last_run(status: Status, run: RunRecord) -> None:
    status.status, status.error, status.last_run_at = run.status, run.error, run.started_at.replace(tzinfo=UTC)
    status.skipped = status.skipped | run.skipped
    status.notes += [note for note in run.notes if note not in status.notes]


def _has_missed_two_runs(dataset: DatasetConfig, since: datetime) -> bool:
    """A restart may skip one run. Two mean that no scheduler is running, or that a run hangs."""
    first_missed_at = compute_next_run(dataset.schedule, dataset.timezone, since)
    second_missed_at = compute_next_run(dataset.schedule, dataset.timezone, first_missed_at)
    return second_missed_at + OVERDUE_GRACE_PERIOD < datetime.now(UTC)
