"""What Health reports about a dataset's last run and its file, each with what to do about it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pipelines.common.records import RunRecord, format_count
from pipelines.services.status import Status

REJECTION_FLAG = "--accept-shrink"


class Finding(NamedTuple):
    """`level` is also the CSS class of the badge that shows `kind`."""

    level: Literal["failed", "warning", "succeeded"]
    kind: str
    message: str
    advice: str = ""


def list_findings(status: Status, last_run: RunRecord | None) -> list[Finding]:
    """Return the findings, most serious first."""
    findings = list(_find_run_problems(status, last_run))
    if status.is_overdue:
        advice = "Check that `tastebud serve` is running and that no run hangs."
        findings.append(Finding("failed", "overdue", "Two scheduled runs were missed.", advice))
    advice = "If they should count, correct them in the source. Otherwise no action is needed."
    findings += [
        Finding("warning", "skipped rows", f"{format_count(count, 'row')}: {reason}", advice)
        for reason, count in status.skipped.items()
    ]
    findings += [Finding("succeeded", "export", f"{name}: {summary}") for name, summary in status.exports.items()]
    return findings + [Finding("succeeded", "note", note) for note in status.notes]


def _find_run_problems(status: Status, run: RunRecord | None) -> Iterator[Finding]:
    command = f"`tastebud run {status.dataset}`"
    source_errors, export_errors = (run.source_errors, run.export_errors) if run else ({}, {})
    # `status.error` repeats the errors of sources and exports, which get findings of their own.
    itemized_lines = [
        line for error in (*source_errors.values(), *export_errors.values()) for line in error.splitlines()
    ]
    other_lines = [line for line in (status.error or "").splitlines() if not line.endswith(tuple(itemized_lines))]
    if status.file_state in ("missing", "damaged"):
        yield Finding("failed", f"file {status.file_state}", status.error or "")
    elif other_lines:
        yield Finding("failed", "run failed", "\n".join(other_lines), f"Remove the cause, then run {command}.")
    for name, error in source_errors.items():
        if REJECTION_FLAG in error:
            yield Finding("failed", "source rejected", f"{name}: {error}", "Otherwise restore the source's rows.")
        else:
            advice = f"Its earlier rows stay. Correct the source, then run {command}."
            yield Finding("failed", "source failed", f"{name}: {error}", advice)
    for name, error in export_errors.items():
        advice = f"The destination keeps its earlier tables. Remove the cause, and the next {command} exports again."
        yield Finding("failed", "export failed", f"{name}: {error}", advice)
