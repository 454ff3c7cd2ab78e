"""The first step: reads what the published file and the state directory hold."""

from dataclasses import dataclass

from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.dismissals import DismissalLog
from pipelines.warehouse.migrations.state_directory import migrate_state_directory
from pipelines.warehouse.run_log import RunLog
from pipelines.warehouse.staging import StagingLog
from pipelines.warehouse.stored_state import StoredState, read_stored_state
from pipelines.warehouse.tombstones import Tombstones, sync_tombstones


@dataclass(frozen=True)
class RunOptions:
    accept_shrink: bool = False  # let a source lose more rows than max_shrink allows
    read_sources: bool = True  # if false, republish from the stored rows
    removed_sources: frozenset[str] = frozenset()  # names of sources whose rows are to be deleted
    is_in_flow: bool = False


@dataclass(frozen=True)
class RunContext:
    """The inputs that all later steps share."""

    dataset: DatasetConfig
    options: RunOptions
    previous: StoredState
    tombstones: Tombstones
    staging: StagingLog

    @property
    def has_pending_tombstones(self) -> bool:
        """Whether the published file may still hold a forgotten user."""
        return self.tombstones.hashes != self.previous.tombstone_hashes


def check_dataset(dataset: DatasetConfig, options: RunOptions) -> RunContext:
    """Read the state of the last publish, after migrating the state directory if it is old."""
    previous = read_stored_state(dataset)
    migrate_state_directory(dataset, previous.cursors)
    tombstones = sync_tombstones(dataset, previous.tombstone_hashes)
    return RunContext(dataset, options, previous, tombstones, StagingLog(dataset, previous.cursors))


def erase_unpublished_data(context: RunContext, run_id: str) -> None:
    """Delete forgotten users and removed sources from the state directory, whether or not the run publishes."""
    context.staging.rewrite_batches(context.tombstones.filter_batch, context.options.removed_sources)
    if context.tombstones.hashes:
        DismissalLog(context.dataset).erase_users(context.tombstones.has_id)
        RunLog(context.dataset).erase_messages(except_run_id=run_id)
