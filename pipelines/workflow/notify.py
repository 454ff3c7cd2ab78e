"""Alerts through Apprise: one message for each run that does not succeed, and one for the recovery."""

import logging
import os
import time
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

from connectors.errors import TastebudError
from connectors.redact import MASK
from pipelines.common.records import RunRecord
from pipelines.common.terminal import sanitize_text
from pipelines.config.dataset import DatasetConfig

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT_SECONDS = 30
MAX_BODY_LENGTH = 1_500
# This file exists in a dataset's work directory from a failure until a recovery message has been delivered.
FAILURE_FLAG_NAME = "recovery-pending"
# Run status -> (the title's predicate, Apprise's notification type).
ALERT_TYPES = {
    "failed": ("failed", "failure"),
    "partial": ("partially failed", "warning"),
    "succeeded": ("recovered", "success"),
}

log = logging.getLogger(__name__)


def notify_outcome(dataset: DatasetConfig, record: RunRecord) -> None:
    """Send the alert that `record` calls for, if `dataset.notify_env` is set.

    It returns within about TIMEOUT_SECONDS, and logs a failure instead of raising it.
    """
    if not dataset.notify_env:
        return
    try:
        _notify_services(dataset, dataset.notify_env, record)
    except Exception as error:
        # Another library's message may quote a URL, so only its type is logged.
        cause = error if isinstance(error, TastebudError) else type(error).__name__
        log.warning("%s: alerts are not working: %s", dataset.name, cause)


def _notify_services(dataset: DatasetConfig, variable: str, record: RunRecord) -> None:
    failure_flag = dataset.work_directory / FAILURE_FLAG_NAME
    if record.status != "succeeded":
        with suppress(OSError):  # a full disk must not suppress its own alert
            failure_flag.touch()
    if not (urls := os.environ.get(variable, "").strip()):
        raise TastebudError(f"the environment variable {variable} is not set. Set it to one or more Apprise URLs.")
    if record.status == "succeeded" and not failure_flag.exists():
        return

    from apprise import Apprise, AppriseAsset

    # Apprise's own timeout uses a thread pool that is joined at exit, so a hanging service would block the process.
    apprise = Apprise(asset=AppriseAsset(async_mode=False, service_timeout=0))
    are_urls_valid = apprise.add(urls)
    predicate, notify_type = ALERT_TYPES[record.status]
    title, body = f"tastebud: {dataset.name} {predicate}", format_body(dataset, record)
    delivery_count = send_message(list(apprise), title, body, notify_type)
    if delivery_count and record.status == "succeeded":
        failure_flag.unlink(missing_ok=True)
    if not are_urls_valid:
        raise TastebudError(f"{variable} holds a URL that Apprise does not accept.")
    if delivery_count < len(apprise):
        raise TastebudError(f"{delivery_count} of {len(apprise)} services in {variable} accepted the message.")


def format_body(dataset: DatasetConfig, record: RunRecord) -> str:
    """Return the run's outcome and errors, with the values of the config's variables and other secrets masked."""
    body = "\n".join(filter(None, [record.format_summary()[0], record.error]))
    variables = [dataset.notify_env, *(getattr(entry, "url_env", None) for entry in dataset.sources + dataset.exports)]
    for variable in filter(None, variables):
        for secret in os.environ.get(variable, "").split():
            body = body.replace(secret, MASK)
    body = sanitize_text(body)
    return body if len(body) <= MAX_BODY_LENGTH else f"{body[:MAX_BODY_LENGTH]}... See `tastebud status`."


def send_message(services: "list[NotifyBase]", title: str, body: str, notify_type: str) -> int:
    """Notify `services` concurrently, and return how many accepted the message within TIMEOUT_SECONDS."""
    from apprise import Apprise

    results: list[bool] = []

    def notify_service(service: "NotifyBase") -> None:
        results.append(bool(Apprise([service]).notify(body, title, notify_type, body_format="text")))

    threads = [Thread(target=notify_service, args=[service], daemon=True) for service in services]
    deadline = time.monotonic() + TIMEOUT_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return sum(results)
