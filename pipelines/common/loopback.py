"""Listening sockets, and the host and origin checks that keep other sites' pages from using a server."""

import socket
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from connectors.errors import TastebudError

LOOPBACK_ADDRESS = "127.0.0.1"
LOOPBACK_HOSTS = frozenset({LOOPBACK_ADDRESS, "localhost"})
CROSS_ORIGIN_MESSAGE = "Requests for another host name or from another site's page are refused."


def open_listener(port: int, advice: str = "", host: str = LOOPBACK_ADDRESS) -> socket.socket:
    """Return a socket that listens on `host` and `port`.

    Raises:
        TastebudError: If it cannot be bound. `advice` ends the message's last sentence.
    """
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise TastebudError(
            f"Port {port} cannot be used on {host}: {cause}. Choose another with --port{advice}."
        ) from None
    # asyncio does not set this on a socket that it did not create. Without it, a response whose headers and body are
    # written separately waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def require_same_origin(app: ASGIApp) -> ASGIApp:
    """Wrap `app`, which listens on loopback, so that it refuses every request that fails `is_same_origin`."""

    async def check_request(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_same_origin(Headers(scope=scope), LOOPBACK_HOSTS):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(CROSS_ORIGIN_MESSAGE, 403)(scope, receive, send)

    return check_request


def is_same_origin(headers: Headers, allowed_hosts: Collection[str] | None) -> bool:
    """Return whether a request comes from the server's own pages, a followed link or a program.

    CORS and CSRF tokens would not cover WebSockets, frames or DNS rebinding.

    Args:
        headers: The request's headers.
        allowed_hosts: The names that the Host header may have, or None for any. Its port is ignored, because an SSH
            tunnel may use another.
    """
    host = headers.get("host", "")
    host_name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    is_navigation = headers.get("sec-fetch-dest") == "document"
    return (
        (allowed_hosts is None or host_name in allowed_hosts)
        and headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        and (headers.get("sec-fetch-site") in (None, "none", "same-origin") or is_navigation)
    )
