"""The record of a run: a row of the `runs` table, and its summary."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_RUN_RECORDS = 2_000
ERASED = "(erased by forget)"
NO_ROWS_NOTE = "The sources have given no rows yet."
EXIT_CODES = {"succeeded": 0, "failed": 1, "partial": 3}


def get_utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def format_count(count: int | None, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class RunRecord(BaseModel):
    """The defaults describe a killed run, because that record remains if nothing replaces it."""

    model_config = ConfigDict(frozen=True)

    run_id: str = Field(default_factory=lambda: f"{get_utc_now():%Y%m%dT%H%M%S.%f}")
    started_at: datetime = Field(default_factory=get_utc_now)
    finished_at: datetime | None = None
    status: Literal["succeeded", "partial", "failed"] = "failed"
    error: str | None = "The run was stopped before it finished."
    published: bool = False
    model: str | None = None
    users: int | None = None
    items: int | None = None
    interactions: int | None = None
    recommendations: int | None = None
    step_seconds: dict[str, float] = {}
    skipped: dict[str, int] = {}
    source_errors: dict[str, str] = {}
    notes: list[str] = []
    settings: str | None = None
    user_similarity_recall: float | None = None
    exports: dict[str, str] = {}
    export_errors: dict[str, str] = {}

    @property
    def has_read_sources(self) -> bool:
        return any(step.startswith("ingest") for step in self.step_seconds)

    def format_summary(self) -> list[str]:
        """Return the lines that report the run: its outcome, skipped rows, notes, exports and errors."""
        seconds = ((self.finished_at or self.started_at) - self.started_at).total_seconds()
        if self.published:
            outcome = (
                f"published {format_count(self.recommendations, 'recommendation')} ({self.model}) from "
                f"{format_count(self.interactions, 'interaction')} of {format_count(self.users, 'user')} "
                f"with {format_count(self.items, 'item')}"
            )
        else:
            outcome = "nothing published" if self.status == "failed" else "nothing new"
        return [
            f"{self.status} in {seconds:.1f} s: {outcome}",
            *(f"skipped {count:,}: {reason}" for reason, count in self.skipped.items()),
            *self.notes,
            *(f"export {name}: {summary}" for name, summary in self.exports.items()),
            *(self.error or "").splitlines(),
        ]

    def format_report(self, dataset_name: str) -> str:
        return f"{dataset_name}: " + "\n  ".join(self.format_summary())

    def erase_messages(self) -> "RunRecord":
        """Return a copy without errors and notes, which may name a user."""
        return self.model_copy(
            update={"error": self.error and ERASED, "notes": [], "source_errors": {}, "export_errors": {}}
        )


def merge_run_records(records: Iterable[RunRecord]) -> list[RunRecord]:
    """Return one of `records` for each run, oldest first: of several, the one that finished last."""
    ordered = sorted(records, key=lambda record: (record.run_id, record.finished_at or datetime.min))
    return list({record.run_id: record for record in ordered}.values())


def get_exit_code(statuses: Sequence[str]) -> int:
    """Return the exit code for the worst of `statuses`."""
    return EXIT_CODES[next((status for status in ("failed", "partial") if status in statuses), "succeeded")]
