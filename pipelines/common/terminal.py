"""Messages and logs for a terminal, with secrets masked and control characters escaped."""

import logging
import re

import click

from connectors.redact import redact_secrets

LOGGER_NAMES = ("connectors", "pipelines")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    """Return `text` with each control and bidirectional-override character as a backslash escape."""
    return CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def sanitize_text(text: str) -> str:
    """Return `text` with secrets masked and control characters escaped."""
    return escape_control_characters(redact_secrets(text))


def print_message(text: str) -> None:
    """Write `text` to stderr, sanitized."""
    click.echo(sanitize_text(text), err=True)


class SanitizingHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(self.format(record))


def configure_logging(level: int) -> None:
    """Print tastebud's log records of at least `level` with `print_message`."""
    for package in LOGGER_NAMES:
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [SanitizingHandler()], False
        logger.setLevel(level)
