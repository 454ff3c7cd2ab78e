"""Runs Prefect's server and UI in a thread of this process, so that they cannot outlive it."""

import logging
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Thread

import uvicorn
from prefect.server.api.server import create_app
from prefect.settings import get_current_settings
from starlette.responses import RedirectResponse
from starlette.routing import Route

from connectors.errors import TastebudError
from pipelines.common.loopback import require_same_origin
from pipelines.scheduling.server_logs import is_persistent_error


@contextmanager
def run_server(listener: socket.socket, required_settings: Mapping[str, str]) -> Iterator[None]:
    """Serve on `listener` for the duration of the block, which starts once the server accepts requests.

    Raises:
        TastebudError: Prefect's settings differ from `required_settings`, or the server fails to start.
    """
    check_settings(required_settings)
    app = create_app(final=True)
    # The UI's graph requests its icons from the root path, and stays empty without them.
    app.routes.insert(0, Route("/{icon}.svg", lambda request: RedirectResponse(f"/v2{request.url.path}")))
    options = uvicorn.Config(require_same_origin(app), log_config=None, lifespan="on", timeout_graceful_shutdown=2)
    server = uvicorn.Server(options)
    for handler in logging.getLogger().handlers:  # Prefect's console handler, which uvicorn's loggers share
        # A shutdown interrupts requests and background services, whose errors then mean nothing.
        handler.addFilter(lambda record: not server.should_exit and is_persistent_error(record))
    thread = Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise TastebudError("Prefect's server did not start. Deleting .tastebud/prefect loses only its history.")
        time.sleep(0.05)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(timeout=10)


def check_settings(required_settings: Mapping[str, str]) -> None:
    """Raise TastebudError unless Prefect has `required_settings`.

    A variable such as PREFECT_SERVER_DATABASE can hold a group of settings as JSON, which overrides single ones.
    """
    settings = get_current_settings().to_environment_variables(include_secrets=True)
    for name, value in required_settings.items():
        if settings.get(name) != value:
            raise TastebudError(
                f"A JSON-valued PREFECT_* variable in the environment or in .env overrides {name}, which "
                "`tastebud serve` must set itself. Remove it, or set PREFECT_API_URL to use your own server."
            )
