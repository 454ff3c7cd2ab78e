"""The server follows a dataset's file, and never locks it for long."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from threading import Event

import psutil
import pytest

from pipelines.common.files import write_atomically
from tests.polling import wait_until
from tests.web.server import connect_writer

pytestmark = pytest.mark.xdist_group("web")

CRASHING_CLIENT = (
    "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); c.execute('CREATE TABLE mine AS SELECT 1'); os._exit(0)"
)


def publish_version(site, dataset, version):
    """Publish a dataset in which ann's list is exactly the items `version`-0 and `version`-1."""
    rows = [("ann", "a", 5), ("bob", "a", 5), ("bob", f"{version}-0", 5), ("bob", f"{version}-1", 5)]
    site.update_config(site.write_rows(rows, f"{dataset}.csv"), dataset=dataset, model="item_knn")
    site.run_command("run", dataset)


def list_item_ids(server, dataset):
    return [item["item_id"] for item in server.get_json(dataset, "recommendations", user_id="ann")["items"]]


def count_descriptors(server):
    return psutil.Process(server.process.pid).num_fds()


def test_each_response_comes_whole_from_one_publish_and_old_copies_are_released(site, server):
    publish_version(site, "switching", 0)
    stop_event, responses = Event(), []

    def request_lists():
        while not stop_event.wait(0.02):
            content = server.get_json("switching", "recommendations", user_id="ann")
            responses.append((content["published_at"], *(item["item_id"] for item in content["items"])))

    def wait_for_version(version):
        wait_until(lambda: future.done() or (responses and responses[-1][1] == f"{version}-0"), interval=0.02)

    list_item_ids(server, "switching")
    descriptor_count = count_descriptors(server)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(request_lists)
        try:
            for version in (1, 2, 3):
                wait_for_version(version - 1)
                publish_version(site, "switching", version)
                assert list_item_ids(server, "switching") == [f"{version}-0", f"{version}-1"]
        finally:
            stop_event.set()
    future.result()
    responses = [response for response, _ in groupby(responses)]
    assert len({published_at for published_at, *_ in responses}) == len(responses) >= 3
    assert all(first[0] == second[0] for _, first, second in responses)
    wait_until(lambda: count_descriptors(server) <= descriptor_count)


def test_a_dismissal_holds_across_the_publish_that_stores_it(site, server):
    publish_version(site, "dismissing", 0)
    server.send_request("/api/datasets/dismissing/dismissals", "POST", {"user_id": "ann", "item_id": "0-0"})
    site.run_command("run", "dismissing")
    assert site.run_query("SELECT item_id FROM dismissals", dataset="dismissing") == [("0-0",)]
    assert list_item_ids(server, "dismissing") == ["0-1"]


def test_clients_can_write_and_a_run_can_replay_their_log(site, server):
    publish_version(site, "shared", 0)
    path = site.directory / "shared.duckdb"
    assert list_item_ids(server, "shared") == ["0-0", "0-1"]
    with connect_writer(path) as writer:
        writer.execute("DELETE FROM recommendations WHERE item_id = '0-1'")
        assert list_item_ids(server, "shared") == ["0-0", "0-1"]
    wait_until(lambda: list_item_ids(server, "shared") == ["0-0"])

    wait_until(lambda: not subprocess.run([sys.executable, "-c", CRASHING_CLIENT, path]).returncode)
    assert path.with_suffix(".duckdb.wal").exists()
    publish_version(site, "shared", 1)
    assert list_item_ids(server, "shared") == ["1-0", "1-1"]


def test_a_missing_or_truncated_file_is_reported_until_it_is_restored(site, server):
    publish_version(site, "damaged", 0)
    path = site.directory / "damaged.duckdb"
    content = path.read_bytes()

    def request_list():
        return server.send_request("/api/datasets/damaged/recommendations", user_id="ann")

    def assert_failure_is_shown():
        wait_until(lambda: request_list().status_code == 503)
        assert "has not been published" not in request_list().text
        assert server.get_json("damaged", "status")["status"] == "failed"
        page = server.send_request("/health", dataset="damaged").text
        assert 'damaged <span class="badge failed">' in page
        assert ("file damaged" if path.exists() else "file missing") in page
        assert "has not been run" not in page

    assert request_list().ok
    path.write_bytes(content[:1000])
    assert_failure_is_shown()
    path.unlink()
    assert_failure_is_shown()
    path.write_bytes(content)
    wait_until(lambda: request_list().ok)


def test_an_invalid_config_leaves_the_last_valid_one_in_use(site, server):
    valid_text = site.config.read_text()
    server.get_json("movies", "status")
    try:
        write_atomically(site.config, b"[datasets")  # the server must not read an empty file, which is valid
        assert server.get_json("movies", "recommendations", user_id=1)["items"]
        assert "not valid TOML" in server.send_request("/").text
    finally:
        write_atomically(site.config, valid_text.encode())
    assert "not valid TOML" not in server.send_request("/").text
