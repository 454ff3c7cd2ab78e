"""What a concurrent reader sees while exports run in another process, and after one is killed."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.conftest import REPOSITORY
from tests.exports.destinations import create_tables
from tests.polling import wait_until

ROW_COUNT = 70_000  # more than one batch
# Exports versions 2 to 4, and halts in version 5 after the first table and part of the second.
EXPORTER = f"""
import json, sys, time
from pathlib import Path
import duckdb, pyarrow as pa
from tests.exports.destinations import Destination, create_tables

def yield_batches_then_halt(reader):
    yield reader.read_next_batch()
    print("halted", flush=True)
    time.sleep(600)

def convert_to_reader(relation, *arguments, convert=duckdb.DuckDBPyRelation.to_arrow_reader):
    reader = convert(relation, *arguments)
    if version == 5 and "item_id" in relation.columns:
        return pa.RecordBatchReader.from_batches(reader.schema, yield_batches_then_halt(reader))
    return reader

duckdb.DuckDBPyRelation.to_arrow_reader = convert_to_reader
source, destination = duckdb.connect(), Destination(Path(sys.argv[1]), **json.loads(sys.argv[2]))
for version in range(2, 6):
    create_tables(source, version, {ROW_COUNT})
    destination.export_tables(source, version)
"""


def test_a_reader_sees_only_complete_versions_through_exports_and_a_kill(source, destination):
    create_tables(source, 1, ROW_COUNT)
    destination.export_tables(source, 1)
    states, is_stopped = [], Event()

    def read_states():
        while not is_stopped.wait(0.05):
            states.append(destination.read_state())

    def wait_for_new_state():
        state_count = len(states)
        wait_until(lambda: len(states) > state_count + 1 or (reader.done() and reader.result()), interval=0.05)
        return states[-1]

    command = [sys.executable, "-c", EXPORTER, destination.directory, json.dumps(destination.keys)]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE) as exporter:
        reader = pool.submit(read_states)
        try:
            assert exporter.stdout.readline() == b"halted\n"
            assert wait_for_new_state() == (2 * ROW_COUNT, 4, 4)  # an unfinished export does not block readers
            exporter.kill()
            exporter.wait()
            assert wait_for_new_state() == (2 * ROW_COUNT, 4, 4)
        finally:
            exporter.kill()
            is_stopped.set()
    reader.result()
    assert set(states) <= {(2 * ROW_COUNT, version, version) for version in range(1, 5)}

    create_tables(source, version=5)
    destination.export_tables(source, 5)
    assert destination.read_state() == (200, 5, 5)
    assert len(list(destination.directory.rglob("version-*"))) <= 1
