"""What a stopped or killed `serve` leaves, and what the next one makes of it."""

import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from threading import Event

from pipelines.common.serve_lock import read_paused_datasets
from tests.fakes.lastfm import FakeLastfm
from tests.polling import wait_until
from tests.scheduling.serve_process import DISTANT_SCHEDULE, ServeProcess, wait_for_server
from tests.workflow.samples import QUICK, create_ratings

EXPIRE_CANCELLED_RUNS = """
UPDATE flow_run SET end_time = date('now', '-15 days') WHERE state_type = 'CANCELLED' RETURNING id
"""
PAUSED_NAMES = {"paused", "deactivated"}


def configure_datasets(project, source, other_names):
    project.config.unlink(missing_ok=True)
    project.update_config(source, schedule="2s")
    for name in other_names:
        project.update_config(dataset=name, schedule=DISTANT_SCHEDULE)


def test_a_restart_after_a_kill_ends_the_old_run_and_keeps_pauses_and_the_password(project):
    state_directory, is_released = project.config.parent / ".tastebud", Event()
    with FakeLastfm() as lastfm:
        lastfm.intercept = lambda _: is_released.wait(300) and None
        configure_datasets(project, lastfm.create_source("ann"), {"removed", *PAUSED_NAMES})
        with ServeProcess(project) as first:
            deployments = first.read_deployments()
            first.call_api(f"deployments/{deployments['paused']['id']}/pause_deployment")
            [schedule] = deployments["deactivated"]["schedules"]
            first.call_api(f"deployments/{schedule['deployment_id']}/schedules/{schedule['id']}", "PATCH", active=False)
            wait_until(lambda: read_paused_datasets(state_directory) == PAUSED_NAMES)
            wait_for_server(lambda: lastfm.requests and first.read_runs("data", "Cancelled"))  # runs do not overlap
            [killed_run] = first.read_runs("data", "Running")
            assert first.stop(signal.SIGKILL)
        statuses = project.read_json("status", exit_code=1)
        assert not any(status["is_served"] for status in statuses)
        assert {status["dataset"] for status in statuses if not status["next_run_at"]} == PAUSED_NAMES

        with closing(sqlite3.connect(state_directory / "prefect/prefect.db", isolation_level=None)) as database:
            expired_ids = {run_id for (run_id,) in database.execute(EXPIRE_CANCELLED_RUNS)}
        configure_datasets(project, lastfm.create_source("ann"), PAUSED_NAMES)
        lastfm.requests.clear()
        restarted_at = datetime.now(UTC)
        # A vacuum that finds the database busy is not retried until its next period, which is an hour by default.
        with ServeProcess(project, PREFECT_SERVER_SERVICES_DB_VACUUM_LOOP_SECONDS="10") as second:
            wait_until(lambda: lastfm.requests)
            assert second.password == first.password
            deployments = second.read_deployments()
            assert deployments.keys() == {"data", *PAUSED_NAMES}
            assert deployments["paused"]["paused"] and not deployments["deactivated"]["schedules"][0]["active"]
            assert killed_run["id"] in {flow_run["id"] for flow_run in second.read_runs("data", "Crashed")}
            [running_run] = second.read_runs("data", "Running")
            assert datetime.fromisoformat(running_run["expected_start_time"]) > restarted_at
            assert expired_ids
            wait_for_server(lambda: not expired_ids & {run["id"] for run in second.read_runs("data", "Cancelled")})

            second.call_api(f"deployments/{deployments['paused']['id']}/resume_deployment")
            wait_until(lambda: read_paused_datasets(state_directory) == {"deactivated"})
            assert second.stop()
        is_released.set()


def test_run_ignores_the_lock_file_of_a_killed_serve_and_does_not_import_prefect(project):
    project.publish_rows(create_ratings(), **QUICK)
    (project.config.parent / ".tastebud/serve.lock").write_text("http://127.0.0.1:1")
    command = [sys.executable, "-X", "importtime", "-m", "pipelines.cli", "run"]
    stderr = subprocess.run(command, cwd=project.config.parent, capture_output=True, text=True, check=True).stderr
    assert "nothing new" in stderr and " prefect" not in stderr and " numba" not in stderr


def test_an_unreachable_server_stops_serve_but_not_run(project):
    project.publish_rows(create_ratings(), **QUICK)
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed_socket.getsockname()[1]}/api"
        variables = {"PREFECT_API_URL": url, "PREFECT_HOME": str(project.config.parent)}
        for command, exit_code, message in (("run", 0, "nothing new"), ("serve", 1, "failed")):
            with project.spawn_command(command, env=variables) as process:
                output = process.stdout.read()
            assert process.returncode == exit_code and url in output and message in output, output
            assert "Traceback" not in output
