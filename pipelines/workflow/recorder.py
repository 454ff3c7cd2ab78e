"""Builds the record of one run from what its steps return."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from time import perf_counter

from connectors.redact import redact_secrets
from pipelines.common.records import RunRecord
from pipelines.workflow.steps import Arguments, Result, StepRunner

MAX_NOTES_PER_STEP = 50


class RunRecorder:
    def __init__(self, record: RunRecord, runner: StepRunner) -> None:
        self.record = record
        self._runner = runner

    def run_step(self, name: str, function: Callable[[*Arguments], Result], /, *arguments: *Arguments) -> Result:
        """Call `function` through the runner, and add its duration to that of the step `name`."""
        started_at = perf_counter()
        try:
            return self._runner(name, function, *arguments)
        finally:
            seconds = self.record.step_seconds.get(name, 0) + perf_counter() - started_at
            self.update_record(step_seconds=self.record.step_seconds | {name: round(seconds, 3)})

    def update_record(self, **fields: object) -> None:
        self.record = self.record.model_copy(update=fields)

    def add_notes(self, notes: Iterable[str]) -> None:
        self.update_record(notes=[*self.record.notes, *map(redact_secrets, list(notes)[:MAX_NOTES_PER_STEP])])

    def add_skipped(self, counts: Mapping[str, int]) -> None:
        self.update_record(skipped=dict(Counter(self.record.skipped) + Counter(counts)))
