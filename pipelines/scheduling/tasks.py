"""Runs the workflow's step functions as Prefect tasks.

Prefect's server receives a task's name, states and error message. Arguments and results stay in this process.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.utilities.annotations import quote

from connectors.errors import TemporaryError
from pipelines.common.terminal import sanitize_text
from pipelines.warehouse.connections import FileInUseError
from pipelines.workflow.steps import Arguments, Result, describe_error, run_step_directly

RETRYABLE_ERRORS = (FileInUseError, TemporaryError)


class StepError(Exception):
    """Replaces a step's exception inside Prefect, since the original's message or causes may hold a secret."""

    def __init__(self, original: Exception) -> None:
        super().__init__(sanitize_text(describe_error(original)))
        self.original = original


@dataclass(frozen=True)
class PrefectStepRunner:
    """A StepRunner that retries a step's temporary error after each of `retry_delays`, in seconds."""

    retry_delays: Sequence[float]

    def __call__(self, name: str, function: Callable[[*Arguments], Result], /, *arguments: *Arguments) -> Result:
        step_task = Task(
            call_step,
            name=name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(self.retry_delays),
            retry_delay_seconds=list(self.retry_delays) or None,
            retry_condition_fn=should_retry,
        )
        logging.getLogger("prefect.task_runs").addFilter(remove_traceback)
        # Prefect keeps a task's parameters and return value until the flow ends. They are often large, so both
        # are passed in lists that are then emptied. `quote` keeps Prefect from traversing or copying them.
        argument_list: list[object] = list(arguments)
        try:
            result = step_task(name, function, cast(list[object], quote(argument_list)))
            return cast(list[Result], result.unquote()).pop()
        except StepError as error:
            original = error.original
        finally:
            argument_list.clear()
        raise original


def call_step(name: str, function: Callable[..., object], arguments: list[object]) -> quote:
    """Return a one-element list with the result of `function(*arguments)`, or raise StepError."""
    try:
        return quote([run_step_directly(name, function, *arguments)])
    except Exception as error:
        raise StepError(error) from None


def should_retry(task: Task, task_run: TaskRun, state: State) -> bool:
    return isinstance(state.data, StepError) and isinstance(state.data.original, RETRYABLE_ERRORS)


def remove_traceback(record: logging.LogRecord) -> bool:
    """A log filter that drops the traceback of a StepError, which shows only this module and Prefect."""
    if record.exc_info and isinstance(record.exc_info[1], StepError):
        record.exc_info = None
    return True
