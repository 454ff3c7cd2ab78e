"""A real `tastebud serve` process, and a client for its API."""

import re
import signal
from contextlib import suppress
from datetime import date, timedelta
from uuid import uuid4

import psutil
import requests
from requests.adapters import HTTPAdapter, Retry

from tests.fakes.lastfm import KEY
from tests.polling import wait_until

DISTANT_SCHEDULE = f"0 3 {(date.today() + timedelta(days=10)).day} * *"  # not due while the tests run
POLL_INTERVAL = 0.5  # each poll is a request, which takes CPU time from the server
# The server answers 503 when another transaction holds its SQLite database. Prefect's own client retries that too.
RETRY_WHEN_BUSY = Retry(total=10, connect=0, read=0, status_forcelist=[503], allowed_methods=None, backoff_factor=0.1)
ENVIRONMENT = {
    "LASTFM_API_KEY": KEY,
    "PREFECT_API_URL": "",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    # By default a short interval has 100 runs scheduled in advance, which delays the first.
    "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_RUNS": "4",
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "5",
    "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
}


def is_alive(process):
    """A process is a zombie once its main thread has ended, but keeps its locks until its last thread has."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False


def wait_for_server(condition):
    return wait_until(condition, interval=POLL_INTERVAL)


class ServeProcess:
    """A context manager that starts `serve` in `project` and waits until it has registered its deployments."""

    def __init__(self, project, **variables):
        self.project, self.directory = project, project.config.parent
        self._log_path = self.directory / f"{uuid4()}.log"
        self._variables = ENVIRONMENT | {"PREFECT_HOME": str(self.directory / "home")} | variables

    def __enter__(self):
        with self._log_path.open("w") as log_file:
            self.process = self.project.spawn_command("serve", "--port", 0, env=self._variables, stdout=log_file)
        try:
            wait_until(lambda: "next run" in self.read_output() or self.process.poll() is not None)
            assert self.process.poll() is None, self.read_output()
            self.url = re.search(r"UI: (http://[\d.:]+)", self.read_output())[1]
            password_path = self.directory / ".tastebud/prefect-password"
            self.password = self._variables.get("PREFECT_API_AUTH_STRING") or password_path.read_text().strip()
            self.session = requests.Session()
            # The server closes a connection after a 503 and after 5 idle seconds, which would race with its reuse.
            self.session.headers["Connection"] = "close"
            self.session.mount(self.url, HTTPAdapter(max_retries=RETRY_WHEN_BUSY))
            self.session.auth = tuple(self.password.split(":", 1))
            token = self.session.get(f"{self.url}/api/csrf-token", params={"client": self._log_path.name}).json()
            self.csrf_headers = {"Prefect-Csrf-Client": self._log_path.name, "Prefect-Csrf-Token": token["token"]}
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    @property
    def client_variables(self):
        """The environment with which another process uses this server as an external one."""
        return {"PREFECT_API_URL": f"{self.url}/api", "PREFECT_API_AUTH_STRING": self.password}

    def read_output(self):
        return self._log_path.read_text()

    def list_children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def find_run_process(self, dataset_name):
        """Return the child process that has opened the run lock of `dataset_name`, or None."""
        for child in self.list_children():
            with suppress(psutil.Error):
                if any(file.path.endswith(f"/{dataset_name}/lock") for file in child.open_files()):
                    return child
        return None

    def stop(self, signal_number=signal.SIGTERM):
        """Send the signal, wait until `serve` and its children have ended, and return those children."""
        children = self.list_children()
        self.process.send_signal(signal_number)
        assert self.process.wait(120) == (-signal_number if signal_number == signal.SIGKILL else 0), self.read_output()
        wait_until(lambda: not any(map(is_alive, children)))
        assert "Traceback" not in self.read_output(), self.read_output()
        return children

    def call_api(self, path, method="POST", **body):
        response = self.session.request(method, f"{self.url}/api/{path}", json=body, headers=self.csrf_headers)
        response.raise_for_status()
        return response.json() if response.content else None

    def read_deployments(self):
        return {deployment["name"]: deployment for deployment in self.call_api("deployments/filter")}

    def read_runs(self, dataset_name, *state_names):
        criteria = {"state": {"name": {"any_": state_names}}}
        flow_runs = self.call_api("flow_runs/filter", flow_runs=criteria, sort="EXPECTED_START_TIME_ASC")
        return [flow_run for flow_run in flow_runs if flow_run["parameters"].get("dataset") == dataset_name]

    def read_run_resources(self, resource_type, flow_run):
        return self.call_api(f"{resource_type}/filter", **{resource_type: {"flow_run_id": {"any_": [flow_run["id"]]}}})

    def read_tasks(self, flow_run):
        """Return (name, state, attempt count) for each task of `flow_run`."""
        tasks = self.read_run_resources("task_runs", flow_run)
        return {(task["name"].rpartition("-")[0], task["state_name"], task["run_count"]) for task in tasks}
