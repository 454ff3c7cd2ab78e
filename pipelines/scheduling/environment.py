"""Finds the Prefect server, and sets Prefect's settings, which it reads from the environment once, on import."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from connectors.errors import TastebudError
from pipelines.common.files import PRIVATE_FILE_MODE, create_private_directory, write_atomically
from pipelines.common.locks import acquire_lock
from pipelines.common.serve_lock import SERVE_LOCK_NAME, is_served

SERVE_PID_VARIABLE = "TASTEBUD_SERVE_PID"
PASSWORD_FILE_NAME = "prefect-password"
RETENTION_PERIOD = "P14D"

# The user's environment overrides these.
DEFAULT_SETTINGS = {
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "ERROR",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_RUNNER_POLL_FREQUENCY": "2",
    "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
    "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": RETENTION_PERIOD,
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": RETENTION_PERIOD,
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
TELEMETRY_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
# Through a shared Redis, another Prefect server would execute this server's tasks, such as its vacuum.
IN_MEMORY_BACKEND_SETTINGS = {
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.memory",
    "PREFECT_SERVER_DOCKET_URL": "memory://",
    "PREFECT_SERVER_EVENTS_CAUSAL_ORDERING": "prefect.server.events.ordering.memory",
    "PREFECT_SERVER_EVENTS_MESSAGING_BROKER": "prefect.server.utilities.messaging.memory",
    "PREFECT_SERVER_EVENTS_MESSAGING_CACHE": "prefect.server.utilities.messaging.memory",
    "PREFECT_SERVER_WORKER_CHANNEL_CLEANUP_QUEUE_STORAGE": "prefect.server.worker_communication.cleanup_queue.memory",
}


def get_external_api_url() -> str | None:
    return os.environ.get("PREFECT_API_URL") or None


def read_server_address(state_directory: Path) -> str | None:
    """Return the address of the embedded server, or None unless a running `serve` holds the lock and has one."""
    return (state_directory / SERVE_LOCK_NAME).read_text() or None if is_served(state_directory) else None


@contextmanager
def acquire_serve_lock(state_directory: Path) -> Iterator[Path]:
    """Yield the lock file, into which the caller writes the server's address once it accepts requests.

    Raises:
        TastebudError: Another `serve` holds the lock.
    """
    lock_path = create_private_directory(state_directory) / SERVE_LOCK_NAME
    if is_served(state_directory):
        location = f" at {address}" if (address := read_server_address(state_directory)) else ""
        raise TastebudError(f"`tastebud serve` is already running for this directory{location}.")
    with acquire_lock(lock_path):
        lock_path.write_text("")
        yield lock_path


def configure_client(state_directory: Path, server_address: str | None) -> None:
    """Set Prefect's client settings: for the embedded server at `server_address`, or else for an external one."""
    os.environ.update(DEFAULT_SETTINGS | os.environ)
    set_variables(TELEMETRY_SETTINGS)
    if server_address:
        proxy_exceptions = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, [proxy_exceptions, "127.0.0.1"]))
        set_variables(
            {
                "PREFECT_API_AUTH_STRING": read_password(state_directory),
                "PREFECT_API_URL": f"{server_address}/api",
                "PREFECT_HOME": str(create_private_directory(state_directory / "prefect")),
            }
        )


def configure_server(state_directory: Path, server_address: str) -> dict[str, str]:
    """Set the embedded server's settings, and return those that no other source of settings may change."""
    from sqlalchemy import URL

    home = state_directory / "prefect"
    # Prefect's format is NAME:PASSWORD, and its UI asks for the whole string.
    password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or read_password(state_directory)
    password = password or f"tastebud:{secrets.token_urlsafe()}"
    write_atomically(state_directory / PASSWORD_FILE_NAME, f"{password}\n".encode(), PRIVATE_FILE_MODE)
    database_url = URL.create("sqlite+aiosqlite", database=str(home / "prefect.db")).render_as_string()
    required_settings = IN_MEMORY_BACKEND_SETTINGS | {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": server_address,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database_url,
        "PREFECT_SERVER_MEMO_STORE_PATH": str(home / "memo_store.toml"),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_UI_URL": server_address,
    }
    set_variables(required_settings)
    configure_client(state_directory, server_address)
    return required_settings


def read_password(state_directory: Path) -> str:
    """Return the embedded server's NAME:PASSWORD, or an empty string if none has been generated."""
    path = state_directory / PASSWORD_FILE_NAME
    return path.read_text(encoding="utf-8").strip() if path.exists() else ""


def set_variables(variables: Mapping[str, str]) -> None:
    """Set `variables`, which take precedence over .env, prefect.toml, pyproject.toml and profiles."""
    for name in list(os.environ):
        if name.upper() in variables:  # Prefect ignores the case of a name
            del os.environ[name]
    os.environ.update(variables)
