"""Which of the embedded server's errors reach the terminal."""

import logging
import sqlite3
from asyncio import CancelledError

import pytest
from sqlalchemy.exc import OperationalError

from pipelines.scheduling.server_logs import is_persistent_error

BUSY_ERROR = OperationalError("UPDATE task_run", {}, sqlite3.OperationalError("database is locked"))
FULL_DISK_ERROR = OperationalError("UPDATE task_run", {}, sqlite3.OperationalError("database or disk is full"))


@pytest.mark.parametrize(
    ("error", "is_logged"),
    [
        (BUSY_ERROR, False),
        (ExceptionGroup("", [BUSY_ERROR]), False),
        (CancelledError(), False),
        (FULL_DISK_ERROR, True),
        (ExceptionGroup("", [BUSY_ERROR, FULL_DISK_ERROR]), True),
        (None, True),
    ],
)
def test_only_transient_errors_are_dropped(error, is_logged):
    record = logging.makeLogRecord({"exc_info": error and (type(error), error, None)})
    assert is_persistent_error(record) == is_logged
