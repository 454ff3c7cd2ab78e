"""Keeps the deployments on the server in agreement with the config file."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import httpx
from prefect.client.schemas.responses import DeploymentResponse
from prefect.runner import Runner

from connectors.errors import TastebudError
from pipelines.common.serve_lock import read_paused_datasets, write_paused_datasets
from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import load_config
from pipelines.config.schedule import compute_next_run
from pipelines.scheduling.deployments import Deployments, is_deactivated

log = logging.getLogger(__name__)


class Registration(NamedTuple):
    """A dataset's keys that affect its deployment, and that deployment's schedules as the server holds them."""

    keys: tuple[str, str, str | None]
    schedules: list[str]


class Reconciler:
    """The config decides which datasets run and when. Prefect's UI decides only whether they are paused."""

    def __init__(self, config_path: Path, deployments: Deployments, runner: Runner) -> None:
        self._config_path, self._deployments, self._runner = config_path, deployments, runner
        self._registrations: dict[str, Registration] = {}
        self._last_error = ""

    async def sync_deployments(self) -> None:
        """Register new and changed datasets, delete the deployments of removed ones, and record which are paused."""
        config = load_config(self._config_path)
        registered = await self._deployments.read_deployments()
        for name in registered.keys() - config.datasets.keys():
            await self._deployments.delete_deployment(registered[name])
        paused_names, previous_paused_names = set(), read_paused_datasets(config.state_directory)
        changed_names = set()
        for name, dataset in config.datasets.items():
            deployment = registered.get(name)
            if not deployment or describe_registration(dataset, deployment) != self._registrations.get(name):
                await self._runner.aadd_deployment(await self._deployments.build_deployment(dataset, deployment))
                deployment = (await self._deployments.read_deployments())[name]
                self._registrations[name] = describe_registration(dataset, deployment)
                changed_names.add(name)
            if deployment.paused or is_deactivated(deployment):
                paused_names.add(name)
        write_paused_datasets(config.state_directory, paused_names)
        for name, dataset in config.datasets.items():
            if name in changed_names | (paused_names ^ previous_paused_names):
                log.info("%s: %s", name, "paused in Prefect" if name in paused_names else describe_next_run(dataset))

    async def try_sync_deployments(self) -> None:
        """Log each new error once and continue, since the config may be in the middle of an edit."""
        try:
            await self.sync_deployments()
            self._last_error = ""
        except (TastebudError, OSError, httpx.HTTPError) as error:
            if str(error) != self._last_error:
                log.warning("%s The schedules are unchanged.", error)
            self._last_error = str(error)


def describe_registration(dataset: DatasetConfig, deployment: DeploymentResponse) -> Registration:
    # If a user switches off one of several schedules, registering again switches off the rest.
    is_mixed = len({schedule.active for schedule in deployment.schedules}) > 1
    schedules = [] if is_mixed else sorted(schedule.schedule.model_dump_json() for schedule in deployment.schedules)
    return Registration((dataset.schedule, dataset.timezone, dataset.notify_env), schedules)


def describe_next_run(dataset: DatasetConfig) -> str:
    next_run = compute_next_run(dataset.schedule, dataset.timezone, datetime.now(UTC))
    return f"next run {next_run:%Y-%m-%d %H:%M:%S %Z} ({dataset.schedule})"
