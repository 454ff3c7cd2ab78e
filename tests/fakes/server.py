"""A loopback HTTP server that the fake services extend. Use it as a context manager."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    params: dict
    headers: dict
    status: int | None = None  # of its response


@dataclass
class Response:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is streamed until the connection closes
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server:
    """`requests` lists the requests received. `intercept(request)` may return a Response to send instead."""

    def __init__(self, intercept=lambda request: None):
        self.requests = []
        self.intercept = intercept

    def handle_request(self, request):
        return Response("Not found", 404)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client may disconnect, or be killed
            super().handle()

    def do_GET(self):
        server, address = self.server.owner, urlsplit(self.path)
        request = Request(address.path, dict(parse_qsl(address.query)), dict(self.headers))
        server.requests.append(request)
        response = server.intercept(request) or server.handle_request(request)
        request.status = response.status
        body = response.body.encode() if isinstance(response.body, str) else response.body
        has_length = isinstance(body, bytes)
        framing = {"Content-Length": str(len(body))} if has_length else {"Connection": "close"}
        self.send_response(response.status)
        for name, value in (framing | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.writelines([body] if has_length else body)

    def log_message(self, *arguments):
        pass
