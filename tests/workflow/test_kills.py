"""SIGKILL at any moment loses nothing, and leaves nothing to clean up."""

import random
import shutil
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from tests.fakes.lastfm import KEY, FakeLastfm
from tests.project import Project
from tests.workflow.processes import ChildProcess, hold_progress_lock, pause_run, run_dataset, run_until_file_change
from tests.workflow.samples import COUNTS, QUICK, create_listeners, get_status

# Most kills go to the steps that write.
STEPS = ["ingest table", "similarities", "recommendations", "load", "load", *["ingest lastfm"] * 2, *["publish"] * 3]


@dataclass
class KillScenario:
    """A published dataset with a changed file and a new crawl, and the tables of an uninterrupted run."""

    before: Project
    lastfm: FakeLastfm
    old_bytes: bytes = b""
    new_tables: dict | None = None
    step_seconds: dict | None = None

    def copy_to(self, directory):
        self.lastfm.requests.clear()
        return Project(shutil.copytree(self.before.directory, directory / "copy"))

    def check_recovery(self, project):
        is_old = project.file.read_bytes() == self.old_bytes
        assert is_old or project.read_tables() == self.new_tables
        if is_old:
            assert "stopped" in get_status(project, exit_code=1)["error"]
        project.run_command("run")
        assert project.read_tables() == self.new_tables
        assert not [
            path
            for path in project.directory.rglob("*")
            if path.name == "working_copy" or path.suffix == ".partial" or path.suffix == ".wal"
        ]
        request_counts = Counter(
            tuple(request.params.items())
            for request in self.lastfm.requests
            if request.params["method"] != "user.getRecentTracks" or int(request.params.get("from", 0)) == 0
        )
        assert request_counts.total() - len(request_counts) <= 1  # the request that was in flight
        return is_old


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    with FakeLastfm(create_listeners("bob", "cleo"), tags={"Band 0": ["rock"]}) as lastfm:
        scenario = KillScenario(Project(tmp_path_factory.mktemp("before")), lastfm)
        rows = [("dan", "band 0", 2), ("dan", "band 1", 1), ("eve", "band 1", 4)]
        scenario.before.publish_rows(rows, COUNTS, **QUICK)
        scenario.old_bytes = scenario.before.file.read_bytes()
        scenario.before.update_config(
            scenario.before.write_rows(rows[1:], header=COUNTS), lastfm.create_source("ann", friends=1)
        )
        uninterrupted = scenario.copy_to(tmp_path_factory.mktemp("uninterrupted"))
        with ChildProcess(run_dataset, uninterrupted) as child:
            scenario.step_seconds = child.receive_message().step_seconds
        scenario.new_tables = uninterrupted.read_tables()
        assert {user for user, _ in scenario.new_tables["users"]} == {"ann", "bob", "cleo", "dan", "eve"}
        yield scenario


@pytest.fixture(autouse=True)
def lastfm_api_key(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)


@pytest.mark.parametrize("seed", range(30))
def test_a_kill_at_a_seeded_moment(scenario, tmp_path, seed):
    project, step = scenario.copy_to(tmp_path), STEPS[seed % len(STEPS)]
    with pause_run(project, step) as child:
        child.pipe.send("resume")
        time.sleep(random.Random(seed).random() * scenario.step_seconds[step])
    scenario.check_recovery(project)


@pytest.mark.parametrize("change_index", [1, 2, 3])
def test_a_kill_at_the_rename_or_while_the_staging_log_is_emptied(scenario, tmp_path, change_index):
    project = scenario.copy_to(tmp_path)
    with ChildProcess(run_until_file_change, project, change_index) as child:
        assert child.receive_message() == ("os.rename" if change_index == 1 else "os.remove")
    if change_index > 1:
        assert get_status(project)["status"] == "succeeded"
    assert scenario.check_recovery(project) == (change_index == 1)


def test_a_kill_inside_a_progress_bar_blocks_no_later_run(scenario, tmp_path):
    with ChildProcess(hold_progress_lock) as child:
        assert child.receive_message() == "locked"
    with ChildProcess(run_dataset, scenario.copy_to(tmp_path)) as child:
        assert child.receive_message().status == "succeeded"
