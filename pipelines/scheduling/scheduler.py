"""The main loop of `tastebud serve`: starts flow runs when they are due, until a signal stops it."""

import asyncio
import logging
import signal
from contextlib import suppress
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.runner import Runner
from prefect.settings import get_current_settings

from connectors.errors import TastebudError
from pipelines.scheduling.deployments import Deployments
from pipelines.scheduling.reconciler import Reconciler
from pipelines.workflow.steps import describe_error

SYNC_INTERVAL_SECONDS = 2
RECONNECT_DELAY_SECONDS = 15

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, config_path: Path, *, is_shared: bool) -> None:
        self._config_path, self._is_shared = config_path, is_shared
        self._stop_requested = asyncio.Event()
        self._has_started = False

    async def run(self) -> None:
        """Run until SIGINT, SIGTERM or SIGHUP, reconnecting to a server that fails after the start.

        Raises:
            TastebudError: The config is invalid or the server fails, at the start.
        """
        while not self._stop_requested.is_set():
            try:
                await self._serve_deployments()
            except Exception as error:
                log.debug("Prefect failed.", exc_info=True)
                cause = error
                while isinstance(cause, ExceptionGroup):
                    cause = cause.exceptions[0]
                message = f"Prefect's server at {get_current_settings().api.url} failed: {describe_error(cause)}"
                if not self._has_started:
                    raise cause if isinstance(cause, TastebudError) else TastebudError(message) from None
                log.warning(message)
                await self._wait_for_stop(RECONNECT_DELAY_SECONDS)

    async def _serve_deployments(self) -> None:
        # With no limit, a dataset's overdue runs start together and cancel each other, and delay no other dataset.
        runner = Runner("tastebud", prefetch_seconds=0, limit=None, pause_on_shutdown=False)
        async with get_client() as client:
            deployments = Deployments(client, self._config_path, is_shared=self._is_shared)
            await deployments.stop_deployments()
            reconciler = Reconciler(self._config_path, deployments, runner)
            await reconciler.sync_deployments()
            self._has_started = True
            runner_task = asyncio.create_task(runner.start())
            await asyncio.sleep(0)  # the runner installs its own SIGTERM handler, which must be replaced
            self._install_signal_handlers()
            while not await self._wait_for_stop(SYNC_INTERVAL_SECONDS) and not runner_task.done():
                await reconciler.try_sync_deployments()
            while not (runner.started or runner_task.done()):
                await asyncio.sleep(0.1)
            if not runner_task.done():
                log.info("Stopping.")
                await runner.astop()
            await runner_task
            await deployments.stop_deployments()

    def _install_signal_handlers(self) -> None:
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            is_ignored_by_nohup = signal_number == signal.SIGHUP and signal.getsignal(signal_number) == signal.SIG_IGN
            if not is_ignored_by_nohup:
                asyncio.get_running_loop().add_signal_handler(signal_number, self._stop_requested.set)

    async def _wait_for_stop(self, timeout: float) -> bool:
        """Return whether a stop is requested within `timeout` seconds."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop_requested.wait(), timeout)
        return self._stop_requested.is_set()
