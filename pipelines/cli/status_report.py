"""Renders `tastebud status`."""

import json
from datetime import UTC, datetime

import click
import humanize

from pipelines.cli.output import print_columns
from pipelines.common.terminal import escape_control_characters
from pipelines.services.status import Status


def print_statuses(statuses: list[Status], output_format: str) -> None:
    rows = [status.model_dump(mode="json") for status in statuses]
    if output_format == "json":
        click.echo(json.dumps(rows, indent=2))
    elif output_format == "csv":
        print_columns({name: [flatten_value(row[name]) for row in rows] for name in Status.model_fields}, "csv")
    else:
        click.echo(escape_control_characters("\n\n".join("\n  ".join(format_lines(status)) for status in statuses)))


def flatten_value(value: object) -> object:
    """Return a list or a dictionary as one line of text per entry, and any other `value` unchanged."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {entry}" for key, entry in value.items())
    return "\n".join(value) if isinstance(value, list) else value


def format_lines(status: Status) -> list[str]:
    overdue = ", but overdue" if status.is_overdue else ""
    running = ", and a run is in progress" if status.is_running else ""
    lines = [f"{status.dataset}: {status.status}{overdue}{running}"]
    if status.published_at:
        size = humanize.naturalsize(status.file_bytes or 0)
        lines += [
            f"published  {format_time(status.published_at)}, {size}, model {status.model}",
            f"rows       {status.users:,} users, {status.items:,} items, {status.interactions:,} interactions, "
            f"{status.recommendations:,} recommendations",
        ]
    if status.last_run_at:
        lines.append(f"last run   {format_time(status.last_run_at)}")
    if status.next_run_at:
        condition = "" if status.is_served else ", if you start `tastebud serve`"
        lines.append(f"next run   {format_time(status.next_run_at)}{condition}")
    else:
        lines.append("next run   paused in Prefect")
    lines += [f"skipped    {count:,}: {reason}" for reason, count in status.skipped.items()]
    lines += [f"export     {name}: {summary}" for name, summary in status.exports.items()]
    lines += [f"error      {line}" for line in (status.error or "").splitlines()]
    return lines + [f"note       {note}" for note in status.notes]


def format_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z} ({humanize.naturaltime(datetime.now(UTC) - time)})"
