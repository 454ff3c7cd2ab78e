"""Keeps the errors that Prefect's server recovers from out of the terminal, where it would print their tracebacks."""

from asyncio import CancelledError
from logging import LogRecord

from starlette.requests import ClientDisconnect

SQLITE_BUSY_MESSAGE = "database is locked"


def is_persistent_error(record: LogRecord) -> bool:
    """A log filter that drops a record whose exception is transient."""
    return not (record.exc_info and _is_transient(record.exc_info[1]))


def _is_transient(error: BaseException | None) -> bool:
    """Prefect retries an operation that found its database busy, and a cancelled request has no client left."""
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_transient, error.exceptions))
    return isinstance(error, CancelledError | ClientDisconnect) or SQLITE_BUSY_MESSAGE in str(error)
