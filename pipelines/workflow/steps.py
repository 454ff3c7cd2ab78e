"""How a step is called, and how its failure is reported."""

import logging
from collections.abc import Callable
from threading import Timer
from typing import Protocol, TypeVar, TypeVarTuple

import duckdb

from connectors.errors import TastebudError
from connectors.redact import redact_secrets

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
SLOW_STEP_SECONDS = 1

log = logging.getLogger(__name__)


class StepRunner(Protocol):
    """Calls a step function, directly or as a Prefect task, and returns its result or raises its error."""

    def __call__(self, name: str, function: Callable[[*Arguments], Result], /, *arguments: *Arguments) -> Result: ...


def run_step_directly(name: str, function: Callable[[*Arguments], Result], /, *arguments: *Arguments) -> Result:
    """Call `function`, and log `name` if it is slow."""
    timer = Timer(SLOW_STEP_SECONDS, log.info, ["  %s ...", name])
    timer.start()
    try:
        return function(*arguments)
    finally:
        timer.cancel()


def describe_error(error: BaseException) -> str:
    """Return a message for the user, with secrets masked."""
    if isinstance(error, TastebudError):
        return redact_secrets(str(error))
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return "The run ran out of memory. Raise memory_limit, or lower threads or neighbours."
    if "No space left on device" in str(error):
        return "The disk is full (no space left on device). A run needs space for a second copy of its file."
    return redact_secrets(f"{type(error).__name__}: {error}")
