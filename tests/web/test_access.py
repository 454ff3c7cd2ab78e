"""The command, and who may use the server."""

import asyncio
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
import requests
from starlette.testclient import TestClient

from pipelines.common.files import get_mode
from pipelines.common.loopback import LOOPBACK_HOSTS, require_same_origin
from pipelines.web.access import AccessPolicy, load_token
from pipelines.web.app import create_app
from pipelines.web.catalog import Catalog
from tests.project import Project

pytestmark = pytest.mark.xdist_group("web")

TOKEN = "test-token"
LIST_PATH = "/api/datasets/data/recommendations?user_id=ann"
READ_PATHS = [
    LIST_PATH,
    "/api/datasets/data/status",
    "/",
    "/health",
    "/suggestions?field=user&search=a",
    "/version?path=/",
]


@pytest.fixture(scope="module")
def published_project():
    """Outside pytest's own directories, which only their owner may enter."""
    with TemporaryDirectory(dir="/tmp") as directory:
        project = Project(Path(directory))
        project.publish_rows([("ann", "a", 5), ("bob", "a", 5), ("bob", "b", 5)], model="item_knn")
        yield project


@pytest.fixture
def public_project(published_project):
    published_project.directory.chmod(0o755)
    published_project.file.chmod(0o644)
    published_project.config.chmod(0o644)
    return published_project


def create_client(project, loopback_hosts=LOOPBACK_HOSTS, base_url="http://localhost:8501"):
    """The client calls the application in this process, and opens no socket."""
    return TestClient(create_app(Catalog(project.config), AccessPolicy(TOKEN, loopback_hosts)), base_url)


def get_status_codes(client, **options):
    return {client.get(path, **options).status_code for path in READ_PATHS}


@pytest.mark.parametrize(("name", "mode"), [("data.duckdb", 0o640), ("data.duckdb", 0o604), (".", 0o750)])
def test_reads_need_the_token_unless_every_account_can_read_the_file(public_project, name, mode):
    client = create_client(public_project)
    assert get_status_codes(client) == {200}
    (public_project.directory / name).chmod(mode)
    assert get_status_codes(client) == {401}
    assert get_status_codes(client, headers={"Authorization": "Bearer wrong"}) == {401}
    assert get_status_codes(client, headers={"Authorization": f"Bearer {TOKEN}"}) == {200}
    assert "tastebud dashboard" in client.get(LIST_PATH).json()["detail"]


def test_a_private_config_does_not_show_its_dataset_names(public_project):
    client = create_client(public_project)
    assert client.get("/api/datasets/other/status").status_code == 404
    public_project.config.chmod(0o600)
    assert client.get("/api/datasets/other/status").status_code == 401


def test_the_run_log_of_a_dataset_without_a_file_needs_the_token(public_project):
    public_project.update_config(dataset="unpublished")
    assert create_client(public_project).get("/health?dataset=unpublished").status_code == 401


def test_writes_always_need_the_token(public_project):
    client = create_client(public_project)
    assert client.post("/api/datasets/data/dismissals", json={"user_id": "ann", "item_id": "b"}).status_code == 401
    assert client.post("/dismissals?user=ann&item=b").status_code == 401
    assert [item["item_id"] for item in client.get(LIST_PATH).json()["items"]] == ["b"]


def test_off_loopback_any_host_name_is_served_but_only_with_the_token(public_project):
    client = create_client(public_project, None, "http://shop.test:8501")
    assert get_status_codes(client) | {client.get("/api/openapi.json").status_code} == {401}
    assert client.get("/health?token=wrong").status_code == 401

    response = client.get(f"/health?token={TOKEN}&dataset=data", follow_redirects=False)
    assert response.headers["Location"] == "/health?dataset=data"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert get_status_codes(client) == {200}
    assert client.post("/dismissals?user=ann&item=b", headers={"Origin": "http://other.test"}).status_code == 403


def test_the_token_is_private_and_survives_a_restart(site, server):
    state_directory = site.directory / ".tastebud"
    assert load_token(state_directory) == server.token
    assert (get_mode(state_directory), get_mode(state_directory / "web-token")) == (0o700, 0o600)


def test_the_server_listens_on_loopback_only(server):
    connections = psutil.Process(server.process.pid).net_connections()
    assert {item.laddr for item in connections if item.status == psutil.CONN_LISTEN} == {("127.0.0.1", server.port)}


@pytest.mark.parametrize(
    "header", [{"Host": "rebound.test"}, {"Origin": "http://other.test"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(server, header):
    headers = header | {"Authorization": f"Bearer {server.token}"}
    response = requests.get(f"{server.url}/api/datasets/movies/status", headers=headers)
    assert response.status_code == 403
    assert "refused" in response.json()["detail"]


def test_the_content_security_policy_allows_nothing_inline(server):
    policy = server.send_request("/").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("origin", "expected"),
    [("http://localhost:8501", "accept"), ("http://localhost:9000", "close"), ("http://other.test", "close")],
)
def test_only_the_same_origin_may_open_a_websocket(origin, expected):
    message_types = []

    async def accept_websocket(scope, receive, send):
        await send({"type": "websocket.accept"})

    async def record_message(message):
        message_types.append(message["type"])

    scope = {"type": "websocket", "headers": [(b"host", b"localhost:8501"), (b"origin", origin.encode())]}
    with ThreadPoolExecutor(1) as executor:  # Playwright keeps an event loop running in this thread
        executor.submit(asyncio.run, require_same_origin(accept_websocket)(scope, None, record_message)).result()
    assert message_types == [f"websocket.{expected}"]


def test_a_busy_port_is_named(project):
    project.config.touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"Port {port} cannot be used" in project.run_command("dashboard", "--port", port, exit_code=1).stderr


def test_a_missing_extra_or_config_says_what_to_do(project, monkeypatch):
    assert "tastebud demo" in project.run_command("dashboard", exit_code=1).stderr
    monkeypatch.setitem(sys.modules, "pygal", None)
    assert 'pip install ".[dashboard]"' in project.run_command("dashboard", exit_code=1).stderr
