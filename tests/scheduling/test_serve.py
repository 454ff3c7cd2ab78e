"""One real server, shared by the tests that leave it running."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
import requests
from distributed import LocalCluster
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from pipelines.common.files import get_mode, write_atomically
from pipelines.config.loading import load_config
from pipelines.config.schedule import compute_next_run
from pipelines.warehouse.run_log import RunLog
from tests.conftest import require_dependency
from tests.fakes.lastfm import KEY, FakeLastfm, create_error_response
from tests.polling import wait_until
from tests.project import Project
from tests.scheduling.serve_process import DISTANT_SCHEDULE, ServeProcess, wait_for_server
from tests.webhook import Webhook
from tests.workflow.samples import COUNTS, QUICK, create_listeners, create_ratings

pytestmark = pytest.mark.xdist_group("serve")
MARKUP = "<img src=x> [link](x) `` \x1b[31m"
TIMEZONE = "Europe/Oslo"
TIMEOUT_SECONDS = 120


def open_websocket(server, origin=None):
    url = f"ws{server.url[4:]}/api/events/out"
    return connect(url, origin=origin, subprotocols=["prefect"], proxy=None, open_timeout=TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def webhook():
    with Webhook() as webhook:
        yield webhook


@pytest.fixture(scope="module")
def server(tmp_path_factory, webhook):
    """A `serve` whose environment, .env and prefect.toml each name another database and disable the password."""
    directory = tmp_path_factory.mktemp("my project %41")
    database_url = f"sqlite+aiosqlite:///{directory}/unrelated.db"
    (directory / "prefect.toml").write_text(f"[server.database]\nconnection_url = '{database_url}'")
    (directory / ".env").write_text(
        f"PREFECT_API_DATABASE_CONNECTION_URL='{database_url}'\nPREFECT_API_AUTH_STRING=a:b"
    )
    variables = {"prefect_server_database_connection_url": database_url, "PREFECT_SERVER_API_AUTH_STRING": ""}
    project = Project(directory)
    project.update_config(project.write_rows(create_ratings()), schedule=DISTANT_SCHEDULE, timezone=TIMEZONE, **QUICK)
    with ServeProcess(project, ALERTS=webhook.url, **variables) as server:
        yield server
        server.stop()


@pytest.fixture(scope="module")
def run_output(server):
    """The output of one `tastebud run` of three datasets: one partial, one that fails, and one that uses Dask."""
    project, settings = server.project, {"schedule": DISTANT_SCHEDULE, **QUICK}
    valid = project.write_rows([("ann", "row-marker", 1), ("ann", "b", 1), ("bob", "b", 2)], "good.csv", COUNTS)
    invalid = project.write_rows([("ann", "a", MARKUP)], "bad.csv", COUNTS)
    with (
        FakeLastfm() as lastfm,
        LocalCluster(n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None) as dask,
    ):
        lastfm.intercept = lambda request: create_error_response(request, 10, f"Invalid key {KEY}")
        project.update_config(valid, invalid, dataset="mixed", **settings)
        project.update_config(lastfm.create_source("ann"), dataset="rejected", **settings)
        project.update_config(valid, dataset="distributed", dask_scheduler=dask.scheduler_address, **settings)
        variables = {"LASTFM_API_KEY": KEY, "PREFECT_API_URL": ""}
        with project.spawn_command("run", "mixed", "rejected", "distributed", env=variables) as process:
            output = process.stdout.read()
        assert dask.scheduler.task_prefixes, output
    assert process.returncode == 1, output
    return output


def test_a_schedule_fires_twice_and_a_change_reaches_the_recommendations(server):
    project = server.project
    project.update_config(schedule="5s")
    wait_for_server(lambda: server.read_runs("data", "Completed"))
    project.write_rows(create_ratings(1), "new.csv")
    (project.directory / "new.csv").replace(project.directory / "rows.csv")  # a run may be reading it
    wait_for_server(lambda: project.run_query("FROM recommendations WHERE user_id = 'user4'"))
    project.update_config(schedule=DISTANT_SCHEDULE)
    wait_for_server(lambda: len(server.read_runs("data", "Completed")) >= 2)
    assert all(flow_run["auto_scheduled"] for flow_run in server.read_runs("data", "Completed"))

    def read_next_run():
        flow_runs = server.read_runs("data", "Scheduled")
        return flow_runs and datetime.fromisoformat(flow_runs[0]["expected_start_time"])

    wait_for_server(lambda: read_next_run() == compute_next_run(DISTANT_SCHEDULE, TIMEZONE, datetime.now(UTC)))


def test_run_goes_through_the_server_with_the_same_output(server, run_output):
    assert "mixed: partial in" in run_output and "rejected: failed in" in run_output and "Traceback" not in run_output
    [flow_run] = server.read_runs("mixed", "Partial")
    wait_for_server(lambda: {("ingest table", "Failed", 1), ("publish", "Completed", 1)} <= server.read_tasks(flow_run))
    assert [name for name, state, _ in server.read_tasks(flow_run) if state == "Failed"] == ["ingest table"]
    assert any("bad.csv" in line["message"] for line in server.read_run_resources("logs", flow_run))


def test_a_flow_computes_the_same_tables_on_a_dask_cluster(server, run_output):
    assert server.read_runs("distributed", "Completed")
    assert server.project.read_tables("distributed") == server.project.read_tables("mixed")


def test_no_secret_row_or_escape_sequence_reaches_prefect(server, run_output):
    [flow_run] = server.read_runs("rejected", "Failed")
    wait_for_server(lambda: ("ingest lastfm", "Failed", 1) in server.read_tasks(flow_run))
    stored = b"".join(path.read_bytes() for path in server.directory.glob(".tastebud/prefect/prefect.db*"))
    assert b"rejected: failed" in stored
    assert not [text for text in (KEY, server.password, "row-marker", "\x1b[31m") if text.encode() in stored]


def test_the_ui_accepts_the_password_and_shows_users_text_as_text(server, run_output):
    require_dependency(shutil.which("chromium"), "needs Chromium")
    from playwright.sync_api import expect, sync_playwright

    [artifact] = server.read_run_resources("artifacts", *server.read_runs("mixed", "Partial"))
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page, requested_urls = browser.new_page(), []
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.on("request", lambda request: requested_urls.append(request.url))
        page.goto(f"{server.url}/artifacts/artifact/{artifact['id']}")
        page.locator("input[type=password]").fill(server.password)
        page.keyboard.press("Enter")
        expect(page.locator("pre")).to_contain_text("<img src=x> [link](x)", timeout=TIMEOUT_SECONDS * 1000)
        expect(page.get_by_role("cell", name="similarities")).to_be_visible(timeout=TIMEOUT_SECONDS * 1000)
    assert all(url.startswith(server.url) for url in requested_urls)
    assert requests.get(f"{server.url}/completed.svg").ok


def test_only_temporary_errors_are_retried_and_an_invalid_config_alerts(server, project):
    script = """
from pipelines.scheduling import flow
flow.RETRY_DELAY_SECONDS = [0]
flow.run_dataset("tastebud.toml", "flaky")
flow.run_dataset("missing.toml", "flaky", notify_env="ALERTS", return_state=True)
"""
    directory = project.config.parent
    with FakeLastfm(create_listeners("bob")) as lastfm, Webhook() as webhook, socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        lastfm.intercept = lambda request: (
            create_error_response(request, 11, status=503) if len(lastfm.requests) <= 4 else None
        )
        project.update_config(
            lastfm.create_source("ann"), {"type": "table", "path": "missing.csv"}, dataset="flaky", **QUICK
        )
        variables = {"LASTFM_API_KEY": KEY, "ALERTS": webhook.url, "PREFECT_HOME": str(directory / "home")}
        project.update_config(dataset="flaky", exports=[{"url_env": "SHOP_DB"}])
        variables["SHOP_DB"] = f"postgresql://127.0.0.1:{closed_socket.getsockname()[1]}/shop"
        environment = os.environ | variables | server.client_variables
        subprocess.run([sys.executable, "-c", script], cwd=directory, env=environment, check=True)
    [flow_run] = server.read_runs("flaky", "Partial")
    expected_tasks = {("ingest lastfm", "Completed", 2), ("ingest table", "Failed", 1), ("export", "Failed", 2)}
    wait_for_server(lambda: expected_tasks <= server.read_tasks(flow_run))
    [alert] = webhook.messages
    assert "missing.toml" in alert["message"]


def test_a_crashed_run_sends_an_alert(server, webhook):
    server.project.update_config(dataset="crashing", schedule=DISTANT_SCHEDULE, notify_env="ALERTS")
    deployment = wait_for_server(lambda: server.read_deployments().get("crashing"))
    with RunLog(load_config(server.project.config).get_dataset("crashing")).acquire_lock():  # which blocks the run
        server.call_api(f"deployments/{deployment['id']}/create_flow_run")
        wait_until(lambda: server.find_run_process("crashing")).kill()
    [alert] = wait_until(lambda: webhook.messages)
    assert alert["title"] == "tastebud: crashing failed" and "The run crashed." in alert["message"]


def test_the_api_requires_a_password_that_only_the_owner_can_read(server):
    url = f"{server.url}/api/deployments/filter"
    for credentials in (None, ("tastebud", ""), ("a", "b")):
        assert requests.post(url, headers=server.csrf_headers, auth=credentials).status_code == 401
    with open_websocket(server) as websocket:
        websocket.send(json.dumps({"type": "auth", "token": None}))
        with pytest.raises(ConnectionClosed):
            websocket.recv()
    password_path = server.directory / ".tastebud/prefect-password"
    assert get_mode(password_path) == 0o600 and len(server.password) > 40
    assert str(password_path) in server.read_output() and server.password not in server.read_output()


def test_no_other_database_is_opened(server, project):
    assert not list(server.directory.glob("unrelated.db*"))
    project.update_config(schedule=DISTANT_SCHEDULE)
    group = json.dumps({"database": {"connection_url": f"sqlite+aiosqlite:///{server.directory}/unrelated.db"}})
    with project.spawn_command("serve", "--port", 0, env={"PREFECT_API_URL": "", "PREFECT_SERVER": group}) as process:
        try:
            assert "overrides PREFECT_SERVER_" in process.communicate(timeout=TIMEOUT_SECONDS)[0]
        finally:
            process.kill()
    assert not list(server.directory.glob("unrelated.db*"))


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.org", "Origin": "http://example.org"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_origin_is_rejected(server, headers):
    url = f"{server.url}/api/flows/filter"
    assert server.session.post(url, headers=server.csrf_headers | {"Origin": server.url}).ok
    assert server.session.post(url, headers=server.csrf_headers | headers).status_code == 403
    assert server.session.get(f"{server.url}/api/csrf-token?client=page", headers=headers).status_code == 403


def test_a_change_needs_a_csrf_token_and_a_websocket_the_same_origin(server):
    assert server.session.post(f"{server.url}/api/flows/", json={"name": "other"}).status_code == 403
    with (
        open_websocket(server, server.url),
        pytest.raises(InvalidStatus),
        open_websocket(server, "https://example.org"),
    ):
        pass


def test_history_expires_and_telemetry_is_off(server):
    settings = server.session.get(f"{server.url}/api/admin/settings").json()["server"]
    vacuum = settings["services"]["db_vacuum"]
    assert "flow_runs" in vacuum["enabled"]
    assert vacuum["retention_period"] == settings["events"]["retention_period"] == "P14D"
    assert not settings["analytics_enabled"]


def test_a_busy_port_and_a_second_serve_are_reported(server, project):
    project.update_config(schedule=DISTANT_SCHEDULE)
    port = urlsplit(server.url).port
    for second_project, message in (
        (project, f"Port {port} cannot be used"),
        (server.project, f"running for this directory at {server.url}"),
    ):
        with second_project.spawn_command("serve", "--port", port, env={"PREFECT_API_URL": ""}) as process:
            assert message in process.stdout.read()
        assert process.returncode == 1


def test_a_schedule_that_is_edited_on_the_server_is_restored(server):
    server.project.update_config(dataset="edited", schedule=DISTANT_SCHEDULE)
    wait_until(lambda: "edited: next run" in server.read_output())  # an earlier edit would pass for the original
    deployment = server.read_deployments()["edited"]
    path = f"deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}"
    server.call_api(path, "PATCH", schedule={"cron": "0 0 29 2 *"})
    wait_for_server(lambda: server.read_deployments()["edited"]["schedules"][0]["schedule"]["cron"] == DISTANT_SCHEDULE)


def test_projects_share_a_server_without_affecting_each_other(server, project):
    project.update_config(schedule=DISTANT_SCHEDULE)
    project.update_config(dataset="other", schedule=DISTANT_SCHEDULE)
    own_id = server.read_deployments()["data"]["id"]

    def read_shared_deployments():
        return {name.partition("-")[0]: value for name, value in server.read_deployments().items() if "-" in name}

    with ServeProcess(project, **server.client_variables) as second:
        wait_for_server(lambda: read_shared_deployments().keys() == {"data", "other"})
        write_atomically(project.config, b"[datasets.other")
        wait_until(lambda: "The schedules are unchanged." in second.read_output())
        write_atomically(project.config, f"[datasets.other]\nschedule = '{DISTANT_SCHEDULE}'".encode())
        wait_for_server(lambda: read_shared_deployments().keys() == {"other"})
        second.stop(signal.SIGINT)
    assert read_shared_deployments()["other"]["paused"]
    assert server.read_deployments()["data"]["id"] == own_id and not server.read_deployments()["data"]["paused"]
