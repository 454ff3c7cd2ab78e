"""Forwards tastebud's logs to Prefect's server, with secrets masked."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from pipelines.common.terminal import LOGGER_NAMES, configure_logging, sanitize_text


class SanitizingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return sanitize_text(super().format(record))


@contextmanager
def attach_log_handler() -> Iterator[None]:
    """Send log records to the current flow run, as well as to the terminal, for the duration of the block."""
    if not logging.getLogger("pipelines").handlers:
        configure_logging(logging.INFO)
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).propagate = False  # the terminal already shows the run's summary
    handler = APILogHandler(logging.INFO)
    handler.setFormatter(SanitizingFormatter())
    handler.addFilter(lambda _: bool(FlowRunContext.get()))  # other threads have no flow run
    loggers = list(map(logging.getLogger, LOGGER_NAMES))
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
