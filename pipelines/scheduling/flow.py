"""A run as a Prefect flow. The server stores all that it receives, so it receives only names and masked text."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import httpx
from prefect import Flow, flow
from prefect.client.schemas.objects import FlowRun
from prefect.states import Completed, Failed, State

from pipelines.common.records import RunRecord
from pipelines.common.terminal import sanitize_text
from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import load_config
from pipelines.scheduling.artifact import attach_summary
from pipelines.scheduling.environment import SERVE_PID_VARIABLE
from pipelines.scheduling.logs import attach_log_handler
from pipelines.scheduling.tasks import PrefectStepRunner
from pipelines.workflow.check import RunOptions
from pipelines.workflow.notify import notify_outcome
from pipelines.workflow.run import execute_run
from pipelines.workflow.steps import describe_error

RETRY_DELAY_SECONDS = [10.0, 60.0]
PARENT_POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


def notify_failure(config: str, dataset: str, notify_env: str | None, error: str) -> None:
    """Send the alert for a run that cannot send its own, without reading the config."""
    keys, context = {"name": dataset, "notify_env": notify_env}, {"directory": Path(config).absolute().parent}
    if notify_env:
        notify_outcome(DatasetConfig.model_validate(keys, context=context), RunRecord(error=error))


def notify_crash(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """A hook that `serve` calls when a run's process has died, as when it runs out of memory."""
    parameters = flow_run.parameters
    error = f"The run crashed. {state.message}"
    notify_failure(parameters["config"], parameters["dataset"], parameters.get("notify_env"), error)


@flow(name="tastebud", flow_run_name="{dataset}", persist_result=False, log_prints=False, on_crashed=[notify_crash])
def run_dataset(
    config: str, dataset: str, retry: bool = True, accept_shrink: bool = False, notify_env: str | None = None
) -> State:
    """Ingest, compute, publish and export one dataset of a tastebud.toml.

    Args:
        config: The path of the config file.
        dataset: The dataset's name.
        retry: Whether to retry a step after a temporary error.
        accept_shrink: Whether a source may lose more rows than `max_shrink` allows.
        notify_env: The variable with the alert URLs to use if the config cannot be read or the process crashes.
    """
    if serve_pid := os.environ.get(SERVE_PID_VARIABLE):
        Thread(target=watch_parent, args=[int(serve_pid)], daemon=True).start()
    with attach_log_handler():
        try:
            dataset_config = load_config(Path(config)).get_dataset(dataset)
        except Exception as error:
            log.error(describe_error(error))
            notify_failure(config, dataset, notify_env, describe_error(error))
            return Failed(message=sanitize_text(describe_error(error)))
        runner = PrefectStepRunner(RETRY_DELAY_SECONDS if retry else [])
        record = execute_run(dataset_config, RunOptions(accept_shrink=accept_shrink, is_in_flow=True), runner)
        log.info(record.format_report(dataset))
    with suppress(httpx.HTTPError):  # the run's outcome does not depend on the artifact
        attach_summary(dataset, record)
    message = sanitize_text(record.error or record.format_summary()[0])
    if record.status == "failed":
        return Failed(message=message)
    return Completed(message=message, name="Partial" if record.status == "partial" else "Completed")


def get_run_status(state: State) -> str:
    """Return the run status that corresponds to a final `state` of `run_dataset`."""
    return {"Completed": "succeeded", "Partial": "partial"}.get(state.name or "", "failed")


def watch_parent(pid: int) -> None:
    """Exit this process once the process `pid` is no longer its parent. A run is safe to kill at any time."""
    while os.getppid() == pid:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)
