"""Ports for servers that must be given their port before they start."""

import secrets
import socket
from contextlib import suppress

# Below the ephemeral range, from which the system could assign the port to another socket before the server binds it.
PORT_RANGE = range(20_000, 32_768)


def find_free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", secrets.choice(PORT_RANGE))) as listener:
            return listener.getsockname()[1]
