"""The entry points of `tastebud run` and `tastebud serve`. Each imports Prefect only after setting its settings."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import load_config
from pipelines.scheduling.environment import (
    PASSWORD_FILE_NAME,
    SERVE_PID_VARIABLE,
    acquire_serve_lock,
    configure_client,
    configure_server,
    get_external_api_url,
    read_server_address,
)
from pipelines.workflow.check import RunOptions
from pipelines.workflow.run import execute_run
from pipelines.workflow.steps import describe_error

log = logging.getLogger(__name__)


def run_once(config_path: Path, dataset: DatasetConfig, accept_shrink: bool = False) -> str:
    """Run `dataset`, as a flow if a Prefect server is known and responds, and return the run's status."""
    external_url = get_external_api_url()
    server_address = None if external_url else read_server_address(dataset.state_directory)
    if url := external_url or server_address:
        configure_client(dataset.state_directory, server_address)
        from pipelines.scheduling.flow import get_run_status, run_dataset

        try:
            # No retries: the user is waiting, and can run the command again.
            state = run_dataset(
                str(config_path.absolute()), dataset.name, retry=False, accept_shrink=accept_shrink, return_state=True
            )
            return get_run_status(state)
        except Exception as error:
            log.debug("Prefect failed.", exc_info=True)
            log.warning("Running without Prefect, whose server at %s failed: %s", url, describe_error(error))
    record = execute_run(dataset, RunOptions(accept_shrink=accept_shrink))
    log.info(record.format_report(dataset.name))
    return record.status


def serve_project(config_path: Path, port: int) -> None:
    """Run the datasets on their schedules until a signal arrives, on PREFECT_API_URL or else an embedded server."""
    state_directory, is_shared = load_config(config_path).state_directory, bool(get_external_api_url())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ[SERVE_PID_VARIABLE] = str(os.getpid())
    os.environ["PYTHONSAFEPATH"] = "1"  # runs must not import modules from the user's directory
    configure_client(state_directory, server_address=None)
    with (
        suppress(KeyboardInterrupt),
        acquire_serve_lock(state_directory) as lock_path,
        nullcontext() if is_shared else run_embedded_server(state_directory, lock_path, port),
    ):
        import asyncio

        from prefect.settings import get_current_settings

        from pipelines.scheduling.scheduler import Scheduler

        log.info("Prefect's UI: %s", get_current_settings().ui_url)
        if not is_shared:
            log.info("To log in, paste the contents of %s", state_directory / PASSWORD_FILE_NAME)
        asyncio.run(Scheduler(config_path.absolute(), is_shared=is_shared).run())


@contextmanager
def run_embedded_server(state_directory: Path, lock_path: Path, port: int) -> Iterator[None]:
    """Run Prefect's server on loopback for the duration of the block, with its address in `lock_path`."""
    from pipelines.common.loopback import LOOPBACK_ADDRESS, open_listener

    with open_listener(port, ", or set PREFECT_API_URL if Prefect is running there") as listener:
        address = f"http://{LOOPBACK_ADDRESS}:{listener.getsockname()[1]}"
        required_settings = configure_server(state_directory, address)
        log.info("Starting Prefect's server ...")
        from pipelines.scheduling.server import run_server

        with run_server(listener, required_settings):
            lock_path.write_text(address)
            try:
                yield
            finally:
                lock_path.write_text("")
