import pyarrow as pa
import pytest

from connectors.batch import PLAYS, Batch
from pipelines.warehouse.staging import StagingLog
from tests.workflow.samples import load_dataset_config


def create_page_batch(number):
    plays = pa.table([["ann"], ["band"], [f"track {number}"], [number]], schema=PLAYS)
    return Batch(plays=plays, cursor={("page", "ann"): number})


def read_staged(dataset, published_cursors=None):
    staging = StagingLog(dataset, published_cursors or {})
    return staging.read_tables()["staged_plays"]["track"].to_pylist(), staging.read_cursors()["crawl"]["page", "ann"]


@pytest.fixture
def dataset(project):
    project.update_config()
    return load_dataset_config(project)


def test_a_batch_truncated_at_any_byte_is_ignored_with_its_cursor(dataset):
    staging = StagingLog(dataset, {})
    staging.append_batch("crawl", create_page_batch(1))
    [path] = staging.directory.iterdir()
    first_size = path.stat().st_size
    staging.append_batch("crawl", create_page_batch(2))
    content = path.read_bytes()
    assert read_staged(dataset) == (["track 1", "track 2"], 2)
    for size in range(first_size, len(content), 13):
        path.write_bytes(content[:size])
        assert read_staged(dataset) == (["track 1"], 1)
    StagingLog(dataset, {}).append_batch("crawl", create_page_batch(3))
    assert read_staged(dataset) == (["track 1", "track 3"], 3)


def test_a_failed_write_hides_no_later_one(dataset, monkeypatch):
    def write_prefix(path, content):
        path.write_bytes(path.read_bytes() + content[:50])
        raise OSError("No space left on device")

    staging = StagingLog(dataset, {})
    staging.append_batch("crawl", create_page_batch(1))
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr("pipelines.warehouse.staging.append_durably", write_prefix)
        staging.append_batch("crawl", create_page_batch(2))
    staging.append_batch("crawl", create_page_batch(3))
    assert read_staged(dataset) == (["track 1", "track 3"], 3)


def test_beside_another_published_file_the_rows_stay_but_the_cursor_is_that_files(dataset):
    StagingLog(dataset, {"crawl": {("page", "ann"): 4}}).append_batch("crawl", create_page_batch(5))
    assert read_staged(dataset, {"crawl": {("page", "ann"): 4}}) == (["track 5"], 5)
    assert read_staged(dataset, {"crawl": {("page", "ann"): 2}}) == (["track 5"], 2)
