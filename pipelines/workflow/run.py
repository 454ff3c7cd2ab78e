"""One run of one dataset: the order of its steps, and the outcome that it records."""

import logging
from contextlib import ExitStack, suppress

import pyarrow as pa

from connectors.errors import SourceError, TastebudError
from connectors.protocols import SnapshotConnector
from pipelines.common.records import NO_ROWS_NOTE, RunRecord, get_utc_now
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.run_log import RunLog
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.check import RunContext, RunOptions, check_dataset, erase_unpublished_data
from pipelines.workflow.file_mode import compute_dataset_mode, restrict_published_file
from pipelines.workflow.ingest import SourceUpdate, ingest_source
from pipelines.workflow.memory import require_memory_to_compute, require_memory_to_load, require_memory_to_read
from pipelines.workflow.notify import notify_outcome
from pipelines.workflow.planning import has_changes, plan_sources
from pipelines.workflow.publish import Publication, publish_dataset
from pipelines.workflow.recorder import RunRecorder
from pipelines.workflow.steps import StepRunner, describe_error, run_step_directly

DEFAULT_OPTIONS = RunOptions()
STOPPED_BEFORE_EXPORTS = "The run was stopped before its exports finished."

log = logging.getLogger(__name__)


def execute_run(
    dataset: DatasetConfig, options: RunOptions = DEFAULT_OPTIONS, runner: StepRunner = run_step_directly
) -> RunRecord:
    """Ingest, compute, publish and export `dataset`, after any run in progress has ended.

    A failure is reported in the returned record, and leaves the published file as it was.
    """
    run_log, working_copy = RunLog(dataset), WorkingCopy(dataset)
    settings = dataset.serialize_result_settings()
    recorder = RunRecorder(RunRecord(settings=settings), runner)
    with ExitStack() as resources:
        resources.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(dataset.threads)
        try:
            resources.enter_context(run_log.acquire_lock())
            recorder.record = RunRecord(settings=settings)  # the run starts when it has the lock
            with working_copy:  # deleted before the record is written, which matters on a full disk
                run_log.write_record(recorder.record)
                _update_dataset(dataset, options, working_copy, recorder)
            _export_results(dataset, run_log, recorder)
        except Exception as error:
            log.debug("The run failed.", exc_info=True)
            _record_failure(recorder, error, is_published=working_copy.is_published)
        if not recorder.record.published or dataset.exports:
            try:
                run_log.write_record(recorder.record)
            except OSError as error:
                recorder.add_notes([f"`tastebud status` will not know of this run. {describe_error(error)}"])
    if options.read_sources or recorder.record.status != "succeeded":  # only reading the sources shows a recovery
        notify_outcome(dataset, recorder.record)
    return recorder.record


def _update_dataset(
    dataset: DatasetConfig, options: RunOptions, working_copy: WorkingCopy, recorder: RunRecorder
) -> None:
    if not dataset.sources and not dataset.file.exists() and options.read_sources:
        raise TastebudError(f"{dataset.name} has no sources. Add one with `tastebud add`.")
    context = recorder.run_step("check", check_dataset, dataset, options)
    if context.has_pending_tombstones or options.removed_sources:
        recorder.run_step("erase", erase_unpublished_data, context, recorder.record.run_id)
    if damaged_objects := context.previous.damaged_objects:
        recorder.add_notes([f"Rebuilding what a client changed or dropped: {', '.join(sorted(damaged_objects))}."])

    if options.read_sources:
        require_memory_to_read(dataset)
    updates = _ingest_sources(context, recorder)
    plan = plan_sources(context, updates, set(recorder.record.source_errors))
    recorder.update_record(source_errors=recorder.record.source_errors | plan.errors)
    updates = [update for update in updates if update.source.name not in plan.errors]
    if not has_changes(context, plan, updates):
        context.staging.discard_rows()
        _record_outcome(recorder, dataset, is_published=False, has_working_source=bool(updates))
        return

    require_memory_to_load(dataset, sum(source.row_count for source in plan.sources))
    # Imported only now, so that a run with nothing new does not wait for Numba.
    from pipelines.workflow.load import load_dataset

    new_file_mode = compute_dataset_mode(context, updates)
    recorder.add_notes(restrict_published_file(context, updates))
    loaded = recorder.run_step("load", load_dataset, context, working_copy, plan, updates)
    del updates  # the parsed rows are as large as the loaded ones
    pa.default_memory_pool().release_unused()
    recorder.add_notes(loaded.notes)
    require_memory_to_compute(dataset, loaded)

    # Imported only now, so that a background thread can import it while DuckDB loads.
    from pipelines.workflow.computation import compute_results

    results = compute_results(context, working_copy, loaded, recorder.record, recorder.run_step)
    recorder.add_notes(results.notes)
    recorder.update_record(
        users=len(loaded.catalogue.user_ids),
        items=len(loaded.catalogue.item_ids),
        interactions=loaded.interaction_count,
        model=results.model_name,
        recommendations=results.recommendation_count,
        user_similarity_recall=results.user_similarity_recall,
    )
    _record_outcome(recorder, dataset, is_published=True, has_working_source=True)
    publication = Publication(recorder.record, new_file_mode, plan.has_removed_sources, loaded.merged_dismissals)
    recorder.run_step("publish", publish_dataset, context, working_copy, publication)


def _ingest_sources(context: RunContext, recorder: RunRecorder) -> list[SourceUpdate]:
    """Return an update for each source that succeeded, and record the errors of the others."""
    updates: list[SourceUpdate] = []
    for source in context.dataset.sources:
        is_needed = context.previous.has_damaged_snapshots and isinstance(source.create_connector(), SnapshotConnector)
        if not (context.options.read_sources or is_needed):
            continue
        try:
            update = recorder.run_step(f"ingest {source.type}", ingest_source, context, source, updates)
        except SourceError as error:
            recorder.add_notes(getattr(error, "__notes__", []))
            recorder.update_record(source_errors=recorder.record.source_errors | {source.name: describe_error(error)})
        else:
            recorder.add_skipped(update.skipped)
            recorder.add_notes(update.notes)
            updates.append(update)
    return updates


def _export_results(dataset: DatasetConfig, run_log: RunLog, recorder: RunRecorder) -> None:
    """Bring each export up to date, even if nothing was published: an earlier run's export may have failed."""
    if not dataset.exports or not dataset.file.exists():
        return
    from pipelines.workflow.export import export_tables

    record, summaries, errors = recorder.record, {}, {}
    failure_status = "failed" if record.status == "failed" else "partial"
    stopped = {"status": failure_status, "error": STOPPED_BEFORE_EXPORTS, "finished_at": get_utc_now()}
    with suppress(OSError):  # a full disk must not stop an export to another one
        run_log.write_record(record.model_copy(update=stopped))
    for export in dataset.exports:
        try:
            summaries[export.name] = recorder.run_step("export", export_tables, dataset, export)
        except Exception as error:
            errors[export.name] = describe_error(error)
    messages = [record.error, *(f"export {name}: {error}" for name, error in errors.items())]
    recorder.update_record(
        exports=summaries,
        export_errors=errors,
        status=failure_status if errors else record.status,
        error="\n".join(filter(None, messages)) or None,
        finished_at=get_utc_now(),
    )


def _record_outcome(
    recorder: RunRecorder, dataset: DatasetConfig, *, is_published: bool, has_working_source: bool
) -> None:
    errors, has_file = recorder.record.source_errors, is_published or dataset.file.exists()
    recorder.update_record(
        status="succeeded" if not errors else "partial" if has_working_source and has_file else "failed",
        error="\n".join(f"{name}: {error}" for name, error in errors.items()) or None,
        published=is_published,
        finished_at=get_utc_now(),
    )
    if not errors and not has_file:
        recorder.add_notes([NO_ROWS_NOTE])


def _record_failure(recorder: RunRecorder, error: Exception, *, is_published: bool) -> None:
    if is_published:
        recorder.add_notes([f"The next run will finish cleaning up. {describe_error(error)}"])
        return
    source_errors = [f"{name}: {message}" for name, message in recorder.record.source_errors.items()]
    message = "\n".join([describe_error(error), *source_errors])
    recorder.update_record(status="failed", error=message, published=False, finished_at=get_utc_now())
