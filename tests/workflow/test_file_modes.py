"""tastebud gives no local account more access than the file system did."""

import os

import pytest

from pipelines.common.files import get_mode
from tests.workflow.processes import pause_run
from tests.workflow.samples import QUICK, create_ratings


@pytest.fixture(autouse=True)
def default_umask():
    previous_umask = os.umask(0o022)
    yield
    os.umask(previous_umask)


@pytest.mark.parametrize(("source_mode", "expected_mode"), [(0o666, 0o644), (0o640, 0o640), (0o400, 0o600)])
def test_a_new_dataset_is_as_restrictive_as_its_source(project, source_mode, expected_mode):
    project.update_config(project.write_rows(create_ratings()), **QUICK)
    (project.directory / "rows.csv").chmod(source_mode)
    project.run_command("run")
    assert get_mode(project.file) == expected_mode
    assert get_mode(project.directory / ".tastebud") == 0o700


def test_a_dataset_keeps_its_mode_and_its_working_copy_is_private(published):
    published.file.chmod(0o640)
    published.write_rows(create_ratings(1))
    with pause_run(published, "publish") as run:
        assert {get_mode(path) for path in published.directory.glob(".tastebud/**/*.duckdb")} == {0o600}
        assert run.send_request().published
    assert get_mode(published.file) == 0o640


def test_a_config_becomes_private_when_it_holds_a_secret(project):
    project.run_command("add", "data", "bookmarks", "https://feeds.example/json/u:ann/")
    assert get_mode(project.config) == 0o644
    project.run_command("add", "data", "bookmarks", "https://feeds.example/json/secret:0a1b2c3d/u:ann/")
    assert get_mode(project.config) == 0o600
    project.config.chmod(0o644)  # as an editor may save it
    project.run_command("status")
    assert get_mode(project.config) == 0o600


def test_a_new_restrictive_source_narrows_the_mode_once(published):
    published.write_rows(create_ratings(1), "secret.csv")
    (published.directory / "secret.csv").chmod(0o600)
    published.run_command("add", "data", "table", "secret.csv")
    assert "now has mode 0600" in published.run_command("run").stderr
    assert get_mode(published.file) == 0o600
    published.file.chmod(0o640)
    published.write_rows(create_ratings(2), "secret.csv")
    published.run_command("run")
    assert get_mode(published.file) == 0o640


def test_group_access_never_passes_to_another_group(project):
    other_groups = ({4321} if os.geteuid() == 0 else set(os.getgroups())) - {os.getegid()}
    if not other_groups:
        pytest.skip("This account has only one group.")
    group_id = min(other_groups)

    def share_with_group(path):
        os.chown(path, -1, group_id)
        path.chmod(0o640)

    project.update_config(project.write_rows(create_ratings()), **QUICK)
    share_with_group(project.directory / "rows.csv")
    project.run_command("run")
    assert get_mode(project.file) == 0o600
    share_with_group(project.file)
    project.publish_rows(create_ratings(1))
    assert (get_mode(project.file), project.file.stat().st_gid) == (0o640, group_id)
