"""The load step: creates the working copy, updates its data, and returns that data to the models."""

from dataclasses import dataclass

from connectors.errors import TastebudError
from pipelines.common.code_hash import hash_code
from pipelines.data.interactions import Catalogue, Interactions
from pipelines.warehouse.baskets import store_bought_together
from pipelines.warehouse.dismissals import DismissalChange, DismissalLog, merge_dismissals
from pipelines.warehouse.loading import LoadInput, rebuild_keyed_tables, store_interactions, store_source_rows
from pipelines.warehouse.model_input import build_model_input
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.check import RunContext
from pipelines.workflow.ingest import SourceUpdate
from pipelines.workflow.planning import CODE_PACKAGES, SourcePlan


@dataclass(frozen=True)
class LoadResult:
    data: Interactions
    catalogue: Catalogue
    interaction_count: int  # unrated ones included
    can_reuse_results: bool  # the published file is intact, and this code computed it
    merged_dismissals: list[DismissalChange]
    notes: list[str]


def load_dataset(
    context: RunContext, working_copy: WorkingCopy, plan: SourcePlan, updates: list[SourceUpdate]
) -> LoadResult:
    """Fill the working copy's data tables. The largest are still being written when this returns."""
    dataset, previous = context.dataset, context.previous
    batches = {(update.source.name, batch.partition): batch for update in updates for batch in update.batches}
    inputs = LoadInput(
        previous, plan.sources, batches, context.staging, context.tombstones, context.has_pending_tombstones
    )
    dismissals = [
        change for change in DismissalLog(dataset).read_changes() if not context.tombstones.has_id(change.user_id)
    ]

    connection = working_copy.open_database(previous.intact_version)
    if names := sorted(working_copy.damaged_objects - previous.damaged_objects):
        raise TastebudError(f"During the run, a client changed {', '.join(names)}. The next run repairs the file.")
    merge_dismissals(connection, dismissals)
    store_source_rows(connection, inputs)
    rows, load_notes = rebuild_keyed_tables(connection, dataset, inputs)
    notes = [*working_copy.notes, *load_notes, *store_bought_together(connection, dataset.top_n)]
    data, catalogue = build_model_input(connection, rows)
    working_copy.submit_write(store_interactions, rows)

    can_reuse_results = previous.code_hash == hash_code(*CODE_PACKAGES) and not previous.damaged_objects
    return LoadResult(data, catalogue, len(rows.columns["value"]), can_reuse_results, dismissals, notes)
