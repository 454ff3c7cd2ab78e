"""Maintains one Prefect deployment for each dataset of a config file."""

import socket
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from prefect.states import Crashed, State
from prefect.types.entrypoint import EntrypointType

from pipelines.config.dataset import DatasetConfig
from pipelines.scheduling.flow import run_dataset
from pipelines.scheduling.schedules import build_schedules

CONCURRENCY_LIMIT = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
# `serve` removes this tag when it pauses a deployment on shutdown, so a paused one that has it was paused by a user.
MANAGED_TAG = "managed-by-serve"


class Deployments:
    """The deployments of the config at `config_path`. `is_shared` is true on a server that others also use."""

    def __init__(self, client: PrefectClient, config_path: Path, *, is_shared: bool) -> None:
        self._client, self._config_path = client, config_path
        # On a shared server, another directory or machine may have a dataset of the same name.
        location_hash = sha256(f"{socket.gethostname()}:{config_path.resolve()}".encode()).hexdigest()[:8]
        self._suffix = f"-{location_hash}" if is_shared else ""
        self._tag = f"tastebud{self._suffix}"

    async def read_deployments(self) -> dict[str, DeploymentResponse]:
        """Return the registered deployments by dataset name."""
        tag_filter = DeploymentFilter.model_validate({"tags": {"all_": [self._tag]}})
        deployments = await self._client.read_deployments(deployment_filter=tag_filter)
        return {deployment.name.removesuffix(self._suffix): deployment for deployment in deployments}

    async def build_deployment(self, dataset: DatasetConfig, existing: DeploymentResponse | None) -> RunnerDeployment:
        """Return the deployment for `dataset`, paused or deactivated if a user left `existing` so."""
        return await run_dataset.ato_deployment(
            name=f"{dataset.name}{self._suffix}",
            schedules=build_schedules(dataset, is_active=not (existing and is_deactivated(existing))),
            paused=bool(existing and existing.paused and MANAGED_TAG in existing.tags),
            parameters={"config": str(self._config_path), "dataset": dataset.name, "notify_env": dataset.notify_env},
            concurrency_limit=CONCURRENCY_LIMIT,
            tags=[self._tag, MANAGED_TAG],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )

    async def delete_deployment(self, deployment: DeploymentResponse) -> None:
        await self._client.delete_deployment(deployment.id)

    async def stop_deployments(self) -> None:
        """Pause every deployment and end its due and running flow runs: on shutdown, and at the start after a kill."""
        for deployment in (await self.read_deployments()).values():
            if not deployment.paused:
                await self._client.update_deployment(deployment.id, DeploymentUpdate(tags=[self._tag]))
                await self._client.pause_deployment(deployment.id)
            while flow_runs := await self._read_unfinished_runs(deployment.id):
                for flow_run in flow_runs:
                    if flow_run.state and flow_run.state.is_scheduled():
                        await self._client.delete_flow_run(flow_run.id)
                    else:
                        state: State = Crashed(message="`tastebud serve` was stopped.")
                        await self._client.set_flow_run_state(flow_run.id, state, force=True)
            # A killed run keeps its concurrency slot, which would cancel every later run.
            if limit := deployment.global_concurrency_limit:
                update = GlobalConcurrencyLimitUpdate(active_slots=0)
                await self._client.update_global_concurrency_limit(limit.name, update)

    async def _read_unfinished_runs(self, deployment_id: UUID) -> list[FlowRun]:
        criteria = {
            "deployment_id": {"any_": [deployment_id]},
            "state": {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
        return await self._client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(criteria))


def is_deactivated(deployment: DeploymentResponse) -> bool:
    """Return whether a user has switched off a schedule of `deployment`."""
    return not all(schedule.active for schedule in deployment.schedules)
