"""A loopback receiver for Apprise's `json://` service."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class Webhook(ThreadingHTTPServer):
    """A context manager that appends each payload to `messages`, and responds with `status` unless `is_hanging`."""

    def __init__(self, is_hanging=False):
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        self.url = f"json://127.0.0.1:{self.server_port}/hook-token"
        self.messages, self.status, self.is_hanging, self.closed = [], 200, is_hanging, Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closed.set()
        self.shutdown()
        self.server_close()


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.server.is_hanging:
            self.server.closed.wait()
        else:
            self.send_response(self.server.status)
            self.end_headers()

    def log_message(self, *arguments):
        pass
