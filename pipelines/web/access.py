"""Who may read and write: the token, and the rule that the server grants no more than the file system does."""

import logging
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from fastapi import HTTPException, Request

from pipelines.common.files import PRIVATE_FILE_MODE, create_private_directory, get_mode, write_atomically
from pipelines.common.locks import acquire_lock

TOKEN_FILE_NAME = "web-token"
READABLE_BY_ALL, SEARCHABLE_BY_ALL = 0o444, 0o111

log = logging.getLogger(__name__)


class TokenRequiredError(HTTPException):
    def __init__(self) -> None:
        super().__init__(
            401,
            "This needs the server's token. In a browser, open the address that `tastebud dashboard` printed. "
            f"From a program, send the content of .tastebud/{TOKEN_FILE_NAME} as Authorization: Bearer TOKEN.",
            {"WWW-Authenticate": "Bearer"},
        )


@dataclass(frozen=True)
class AccessPolicy:
    """The token, and the host names of a loopback server. `loopback_hosts` is None on any other address."""

    token: str
    loopback_hosts: Collection[str] | None

    @cached_property
    def cookie_name(self) -> str:
        """Differs between projects, because a browser shares cookies between the ports of a host."""
        return f"tastebud_{sha256(self.token.encode()).hexdigest()[:8]}"

    def is_token(self, candidate: str) -> bool:
        return secrets.compare_digest(candidate.encode(), self.token.encode())

    def has_token(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(credentials.strip())
        return self.is_token(request.cookies.get(self.cookie_name, ""))

    def can_read(self, request: Request, path: Path) -> bool:
        """Return whether `request` may be shown what the file at `path` holds."""
        return self.has_token(request) or (self.loopback_hosts is not None and is_world_readable(path))


def is_world_readable(path: Path) -> bool:
    """Return whether the modes of `path`, which has no symlinks, and of its ancestors let every account read it."""
    try:
        return get_mode(path) & READABLE_BY_ALL == READABLE_BY_ALL and all(
            get_mode(directory) & SEARCHABLE_BY_ALL == SEARCHABLE_BY_ALL for directory in path.parents
        )
    except OSError:
        return False


def load_token(state_directory: Path) -> str:
    """Return the project's token, which is generated and stored on first use."""
    path = state_directory / TOKEN_FILE_NAME
    token = secrets.token_urlsafe(32)
    try:
        create_private_directory(state_directory)
        with acquire_lock(path.with_suffix(".lock")):
            if path.exists() and (stored_token := path.read_text().strip()):
                return stored_token
            write_atomically(path, token.encode(), PRIVATE_FILE_MODE)
    except OSError as error:
        log.warning("%s cannot be used (%s), so the token lasts only until the server stops.", path, error.strerror)
    return token
