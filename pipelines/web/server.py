"""Runs the application in Uvicorn."""

import gc
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from socket import gethostname

import uvicorn

from pipelines.common.loopback import LOOPBACK_ADDRESS, LOOPBACK_HOSTS, open_listener
from pipelines.web.access import AccessPolicy, load_token
from pipelines.web.app import create_app
from pipelines.web.catalog import Catalog

SHUTDOWN_TIMEOUT_SECONDS = 5


def run_server(config_path: Path, host: str, port: int, on_listening: Callable[[str], None]) -> None:
    """Serve the datasets of `config_path` until interrupted.

    Args:
        config_path: The project's tastebud.toml.
        host: The address or name to listen on.
        port: The port to listen on.
        on_listening: Called with the dashboard's URL, which holds the token.

    Raises:
        TastebudError: If the config is invalid or the port cannot be bound.
    """
    catalog = Catalog(config_path)
    advice = "" if host == LOOPBACK_ADDRESS else ", or check --host"
    with open_listener(port, advice, host) as listener, suppress(KeyboardInterrupt):
        address = listener.getsockname()[0]
        allowed_hosts = LOOPBACK_HOSTS | {host, address} if ip_address(address).is_loopback else None
        policy = AccessPolicy(load_token(catalog.config.state_directory), allowed_hosts)
        # The access log is off because a URL can hold the token.
        config = uvicorn.Config(
            create_app(catalog, policy),
            log_config=None,
            log_level="warning",
            access_log=False,
            http="httptools",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        )
        gc.freeze()  # so that the collection after each publish does not traverse the imported modules
        url_host = gethostname() if ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
        on_listening(f"http://{url_host}:{port}/?token={policy.token}")
        uvicorn.Server(config).run([listener])
