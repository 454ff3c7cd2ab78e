"""The publish step: records the run in the working copy, and renames that into place."""

from dataclasses import dataclass

import pyarrow as pa

from pipelines.common.code_hash import hash_code
from pipelines.common.records import ERASED, MAX_RUN_RECORDS, RunRecord, merge_run_records
from pipelines.common.sql import execute_script, register_tables, replace_records
from pipelines.warehouse.dismissals import DismissalChange, DismissalLog
from pipelines.warehouse.integrity import write_manifest
from pipelines.warehouse.run_log import RunLog
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.check import RunContext
from pipelines.workflow.planning import CODE_PACKAGES


@dataclass(frozen=True)
class Publication:
    record: RunRecord
    new_file_mode: int
    has_removed_sources: bool
    merged_dismissals: list[DismissalChange]


def publish_dataset(context: RunContext, working_copy: WorkingCopy, publication: Publication) -> None:
    """Publish the working copy, then clear what the file now holds from the state directory.

    Raises:
        FileInUseError: A client holds the file. The step can be repeated.
    """
    dataset, record = context.dataset, publication.record
    connection, run_log = working_copy.wait_for_connection(), RunLog(dataset)
    records = [run.model_dump() for run in merge_run_records([*run_log.read_records(), record])]
    schema = connection.table("runs").limit(0).to_arrow_table().schema
    with register_tables(connection, run_records=pa.Table.from_pylist(records, schema)):
        execute_script(connection, "materialize/runs", max_run_records=MAX_RUN_RECORDS)
    is_erasing = context.has_pending_tombstones or publication.has_removed_sources
    if is_erasing and context.tombstones.hashes:  # a removed source may be named after a forgotten user
        execute_script(connection, "admin/erase_run_messages", run_id=record.run_id, erased=ERASED)
    origin = {"settings": record.settings, "code_hash": hash_code(*CODE_PACKAGES)}
    replace_records(connection, "internal.publication", [origin])
    write_manifest(connection)

    working_copy.publish_file(wipe_deleted_rows=is_erasing, new_file_mode=publication.new_file_mode)
    context.staging.replace_batches([])
    DismissalLog(dataset).clear_changes(publication.merged_dismissals)
    run_log.clear_records()
