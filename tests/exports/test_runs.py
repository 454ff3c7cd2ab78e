"""Exports as a step of a run."""

import pytest
from adbc_driver_postgresql import dbapi

from pipelines.common.files import get_mode
from tests.exports.destinations import URL_VARIABLE
from tests.polling import wait_until
from tests.postgres import PASSWORD
from tests.webhook import Webhook
from tests.workflow.samples import QUICK, create_ratings

POSTGRESQL = pytest.mark.parametrize("destination", ["postgresql"], indirect=True)


def assert_exported(project, destination):
    query = "SELECT user_id, rank, item_id, score FROM {} ORDER BY user_id, rank"
    rows = destination.run_query(query.format(destination.quote_table("recommendations")))
    assert rows and rows == project.run_query(query.format("recommendations"))


def test_a_publish_and_forget_reach_the_export(project, destination):
    result = project.publish_rows(create_ratings(), exports=[destination.keys], **QUICK)
    assert "wrote" in result.stderr
    assert_exported(project, destination)
    assert "up to date" in project.run_command("run").stderr
    project.run_command("forget", "data", "user1")
    assert_exported(project, destination)
    assert not destination.run_query(
        f"SELECT 1 FROM {destination.quote_table('recommendations')} WHERE user_id = 'user1'"
    )


def test_every_public_table_and_view_can_be_exported(project, destination):
    project.publish_rows(create_ratings(), **QUICK)
    tables = [name for (name,) in project.run_query("SHOW TABLES")]
    project.update_config(exports=[destination.keys | {"tables": tables}])
    assert "nothing new" in project.run_command("run").stderr
    assert destination.list_tables() == set(tables)


@POSTGRESQL
def test_a_failed_export_is_partial_and_the_next_run_repairs_it(project, destination, postgres_server, monkeypatch):
    exports = [destination.keys, {"path": "out"}]
    project.update_config(project.write_rows(create_ratings()), exports=exports, notify_env="ALERTS", **QUICK)
    with Webhook() as webhook:
        monkeypatch.setenv("ALERTS", webhook.url)
        postgres_server.stop()
        try:
            output = project.run_command("run", exit_code=3).output
        finally:
            postgres_server.start()
        [status] = project.read_json("status", exit_code=3)
        assert "refused" in status["export_errors"][URL_VARIABLE] and "wrote" in status["exports"]["out/"]

        assert "nothing new" in project.run_command("run").stderr
    assert_exported(project, destination)
    assert not project.read_json("status")[0]["export_errors"]
    assert [message["type"] for message in webhook.messages] == ["warning", "success"]
    project.publish_rows(create_ratings(1))
    assert project.run_query("SELECT status FROM runs ORDER BY run_id LIMIT 1") == [("partial",)]
    assert PASSWORD not in str([output, webhook.messages, project.run_query("FROM runs")])


@POSTGRESQL
def test_a_run_that_is_killed_while_exporting_is_reported_and_repaired(project, destination):
    project.publish_rows(create_ratings(), exports=[destination.keys], **QUICK)
    previous_rows = destination.run_query("SELECT * FROM recommendations")
    project.write_rows(create_ratings(1))
    with dbapi.connect(destination.url) as connection, connection.cursor() as cursor:
        cursor.execute("LOCK TABLE recommendations IN SHARE MODE")
        with project.spawn_command("run") as process:
            wait_until(lambda: destination.run_query("SELECT 1 FROM pg_locks WHERE NOT granted"))
            process.kill()
    assert destination.run_query("SELECT * FROM recommendations") == previous_rows
    assert "exports" in project.read_json("status", exit_code=3)[0]["error"]
    project.run_command("run")
    assert_exported(project, destination)


def test_forget_fails_if_it_cannot_reach_an_export(project, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, "sqlite:///shop.db")
    project.publish_rows(create_ratings(), exports=[{"url_env": URL_VARIABLE}], **QUICK)
    monkeypatch.delenv(URL_VARIABLE)
    assert URL_VARIABLE in project.run_command("forget", "data", "user1", exit_code=1).stderr


def test_an_export_of_a_private_file_is_private(project):
    source, directory = project.write_rows(create_ratings()), project.config.parent
    (directory / source["path"]).chmod(0o600)
    project.update_config(source, exports=[{"path": "out"}], **QUICK)
    project.run_command("run")
    assert get_mode(directory / "out/recommendations.parquet") == 0o600


@pytest.mark.parametrize(
    ("exports", "message"),
    [
        ([{}], "exactly one of url_env"),
        ([{"url_env": "postgresql://shop:hunter2@db/shop"}], "name of an environment variable"),
        ([{"path": "postgresql://shop:hunter2@db/shop"}], "path is a local directory"),
        ([{"path": "out", "table": ["users"]}], "Did you mean tables?"),
        ([{"path": "out", "tables": ["users", "Users"]}], "lists users twice"),
        ([{"path": "out", "prefix": "../"}], "prefix"),
        ([{"path": "out"}, {"path": "./out/"}], "out/ is listed twice"),
    ],
)
def test_an_invalid_export_is_rejected(project, exports, message):
    project.update_config(exports=exports)
    stderr = project.run_command("run", exit_code=1).stderr
    assert message in stderr and "hunter2" not in stderr
