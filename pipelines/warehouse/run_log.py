"""The lock that serializes a dataset's runs, and the records of runs that the published file does not hold yet."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import ValidationError

from pipelines.common.files import create_private_directory, remove_partial_writes, write_atomically
from pipelines.common.locks import acquire_lock, is_locked
from pipelines.common.records import MAX_RUN_RECORDS, RunRecord
from pipelines.config.dataset import DatasetConfig

RESERVED_BYTES = 256 * 1024

log = logging.getLogger(__name__)


class RunLog:
    def __init__(self, dataset: DatasetConfig) -> None:
        self._dataset = dataset
        self.directory = dataset.work_directory / "runs"
        self._lock_path = dataset.work_directory / "lock"
        self._reserve_path = dataset.work_directory / "reserve"

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the run lock, blocking until no other run of the dataset is in progress."""
        create_private_directory(self._dataset.state_directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        if self.is_running():
            log.info("%s: waiting for the run in progress", self._dataset.name)
        with acquire_lock(self._lock_path):
            remove_partial_writes(self.directory)
            yield

    def is_running(self) -> bool:
        return is_locked(self._lock_path)

    def write_record(self, record: RunRecord) -> None:
        """Store `record`. Disk space is reserved between writes, so that a run can record that the disk is full."""
        self._reserve_path.unlink(missing_ok=True)
        write_atomically(self.directory / f"{record.run_id}.json", record.model_dump_json().encode())
        with suppress(OSError):
            self._reserve_path.write_bytes(bytes(RESERVED_BYTES))
        for path in sorted(self.directory.glob("*.json"))[:-MAX_RUN_RECORDS]:
            path.unlink()

    def read_records(self, limit: int = MAX_RUN_RECORDS) -> list[RunRecord]:
        """Return the latest `limit` records, oldest first."""
        records = []
        for path in sorted(self.directory.glob("*.json"))[-limit:]:
            # A publish may have just deleted it, and a damaged record must not block later runs.
            with suppress(FileNotFoundError, ValidationError):
                records.append(_parse_record(path.read_bytes()))
        return records

    def read_ended_records(self, limit: int) -> list[RunRecord]:
        """Like `read_records`, but without the run in progress, whose record reads as killed until it ends."""
        was_running, records = self.is_running(), self.read_records(limit + 1)
        if records and not records[-1].finished_at and (was_running or self.is_running()):  # it may have just begun
            records.pop()
        return records[-limit:]

    def erase_messages(self, except_run_id: str) -> None:
        for record in self.read_records():
            if record.run_id != except_run_id and record != (erased := record.erase_messages()):
                self.write_record(erased)

    def clear_records(self) -> None:
        for path in self.directory.iterdir():
            path.unlink()


def _parse_record(content: bytes) -> RunRecord:
    record = RunRecord.model_validate_json(content)
    if "exports" in record.model_fields_set:  # a field that format 1 lacks
        return record
    from pipelines.warehouse.migrations.run_records import redact_messages

    return RunRecord(**redact_messages(record.model_dump()))
