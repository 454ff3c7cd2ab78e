"""Dismissals apply at once, reach the tables with the next publish, and survive concurrent runs."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from pipelines.config.loading import load_config
from pipelines.warehouse.dismissals import DismissalChange, DismissalLog
from pipelines.warehouse.run_log import RunLog
from tests.project import Project

RATINGS = [(f"user{user}", f"item{(user + step) % 9}", 3 + step) for user in range(9) for step in range(3)]
NOON = datetime(2024, 1, 1, 12)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("dismiss"))
    project.publish_rows(RATINGS, model="item_knn", top_n=3, threads=1)
    return project


@pytest.fixture
def project(published, tmp_path):
    return Project(shutil.copytree(published.config.parent, tmp_path / "copy"))


@pytest.fixture
def dataset(project):
    return load_config(project.config).get_dataset("data")


def list_item_ids(project, user, *options):
    return [row["item_id"] for row in project.read_json("recommend", "data", user, *options)]


def list_stored_ids(project, user):
    rows = project.run_query("SELECT item_id FROM recommendations WHERE user_id = ? ORDER BY rank", user)
    return [item_id for (item_id,) in rows]


def test_dismissal_and_undo_apply_at_once_and_in_the_next_publish(project, dataset):
    first, *others = list_item_ids(project, "user0", "-n", 4)
    other_user_list = list_item_ids(project, "user8", "-n", 9)
    assert first in other_user_list

    project.run_command("dismiss", "data", "USER0", first)
    assert list_item_ids(project, "user0") == others
    assert list_item_ids(project, "user8", "-n", 9) == other_user_list
    project.run_command("run")
    assert list_stored_ids(project, "user0") == list_item_ids(project, "user0") == others
    assert project.run_query("SELECT user_id, item_id FROM dismissals") == [("user0", first)]
    assert not DismissalLog(dataset).has_changes()

    project.run_command("dismiss", "data", "user0", first, "--undo")
    assert list_item_ids(project, "user0") == [first, *others[:2]]
    project.run_command("run")
    assert list_stored_ids(project, "user0") == [first, *others[:2]]
    assert project.run_query("FROM dismissals") == []


def test_dismissal_does_not_wait_for_a_running_job(project, dataset):
    first = list_item_ids(project, "user0")[0]
    with RunLog(dataset).acquire_lock():
        project.run_command("dismiss", "data", "user0", first)
        assert first not in list_item_ids(project, "user0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nobody", "item5"], "no user nobody"), (["user0", "zzz"], "No item"), (["user0", "item5", "--undo"], "has not")],
)
def test_invalid_dismissal_stores_nothing(project, dataset, arguments, message):
    assert message in project.run_command("dismiss", "data", *arguments, exit_code=1).stderr
    assert not DismissalLog(dataset).has_changes()


def test_forget_erases_published_and_pending_dismissals(project, dataset):
    for user in ("user0", "user1"):
        project.run_command("dismiss", "data", user, "item5")
    project.run_command("run")
    project.run_command("dismiss", "data", "user0", "item6")
    project.run_command("forget", "data", "user0")
    assert project.run_query("SELECT user_id FROM dismissals") == [("user1",)]
    assert not DismissalLog(dataset).has_changes()


def test_clearing_keeps_changes_recorded_during_the_publish(dataset):
    log = DismissalLog(dataset)
    for item_id in ("a", "b"):
        log.record_change(DismissalChange("ann", item_id, NOON))
    merged = log.read_changes()
    later = [DismissalChange("ann", "a", None), DismissalChange("ann", "c", NOON)]
    for change in later:
        log.record_change(change)
    log.clear_changes(merged)
    assert log.read_changes() == later


def test_concurrent_changes_are_all_stored(dataset):
    changes = [DismissalChange("../ann", str(index), NOON) for index in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(DismissalLog(dataset).record_change, changes))
    assert set(DismissalLog(dataset).read_changes(["../ann"])) == set(changes)
