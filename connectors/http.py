"""The HTTP client of every connector, with rate limits, retries, size limits and redaction of secrets."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin

import requests
import tenacity
import urllib3
from tqdm import tqdm

from connectors.errors import SourceError, TemporaryError
from connectors.rate_limits import get_rate_limiter
from connectors.redact import redact_address

PRODUCT_NAME = "tastebud"
MEGABYTE = 2**20
MAX_RESPONSE_BYTES = 32 * MEGABYTE  # after decompression
MAX_RESPONSE_SECONDS = 300
MAX_REDIRECTS = 5
MAX_ATTEMPTS = 4
TIMEOUT = (10, 30)  # seconds to connect, and between two reads

T = TypeVar("T")
Params = Mapping[str, str | int]


def call_with_retries(function: Callable[[], T]) -> T:
    """Call `function` up to MAX_ATTEMPTS times, with exponential backoff, while it raises TemporaryError."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TemporaryError),
        wait=tenacity.wait_exponential(multiplier=0.5),
        stop=tenacity.stop_after_attempt(MAX_ATTEMPTS),
        reraise=True,
    )(function)


@dataclass(frozen=True)
class Response:
    url: str  # redacted
    status: int
    headers: Mapping[str, str]
    body: bytes = b""

    def raise_for_status(self) -> None:
        """Raise TemporaryError for HTTP 408, 429 and 5xx, and SourceError for any other error status."""
        if self.status >= 400:
            error = TemporaryError if self.status in (408, 429) or self.status >= 500 else SourceError
            raise error(f"{self.url} answered HTTP {self.status}.")


class Client:
    """Sends GET requests, and follows redirects only within a host.

    `requests_per_second = 0` disables the interval between requests; `Retry-After` still applies.
    `contact`, a URL or an email address, is added to the User-Agent.
    """

    def __init__(self, requests_per_second: float = 1, contact: str = "") -> None:
        self.request_count = 0
        self.interval_seconds = 1 / requests_per_second if requests_per_second else 0
        self._session = _Session()
        comment = f" ( {contact} )" if contact else ""
        self._session.headers["User-Agent"] = f"{PRODUCT_NAME}/{version(PRODUCT_NAME)}{comment}"

    def send_request(
        self,
        url: str,
        params: Params | None = None,
        headers: Mapping[str, str] | None = None,
        max_bytes: int = MAX_RESPONSE_BYTES,
    ) -> Response:
        """Send one request, with no retry, and return its response whatever the status."""
        with self._open_response(url, params, headers) as response:
            body = b"".join(_iter_chunks(response, max_bytes, MAX_RESPONSE_SECONDS))
            return Response(redact_address(url), response.status_code, response.headers, body)

    def download_file(self, url: str, target: Path, max_bytes: int) -> None:
        """Stream `url` to `target`, with retries. The caller verifies and renames `target`, or removes it."""

        def download_once() -> None:
            with self._open_response(url) as response:
                redacted_url = redact_address(url)
                Response(redacted_url, response.status_code, response.headers).raise_for_status()
                size, name = response.raw.length_remaining, redacted_url.rpartition("/")[2]
                progress = tqdm(desc=name, total=size, unit="B", unit_scale=True, disable=None, leave=False)
                with progress, target.open("wb") as file:
                    for chunk in _iter_chunks(response, max_bytes, math.inf):
                        progress.update(file.write(chunk))

        call_with_retries(download_once)

    @contextmanager
    def _open_response(
        self, url: str, params: Params | None = None, headers: Mapping[str, str] | None = None
    ) -> Iterator[requests.Response]:
        """Yield the response that follows any redirects, with its body unread."""
        redacted_url = redact_address(url)
        try:
            for _ in range(MAX_REDIRECTS + 1):
                rate_limiter = get_rate_limiter(url)
                rate_limiter.wait_for_slot(self.interval_seconds, redacted_url)
                self.request_count += 1
                with self._session.get(url, params=params, headers=headers, timeout=TIMEOUT, stream=True) as response:
                    rate_limiter.record_response(response.status_code, response.headers)
                    if not response.is_redirect:
                        yield response
                        return
                    url, params = _resolve_redirect(response, redacted_url), None
            raise SourceError(f"{redacted_url} redirects more than {MAX_REDIRECTS} times.")
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            is_permanent = isinstance(error, ValueError | requests.exceptions.SSLError)
            message = redact_address(f"Could not fetch {redacted_url}: {_find_root_cause(error)}")
            raise (SourceError if is_permanent else TemporaryError)(message) from None


class _Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self._settings_by_origin: dict[tuple, Any] = {}

    def merge_environment_settings(self, url: Any, *arguments: Any) -> Any:
        """Cache the result by origin: searching the environment for proxies takes as long as a loopback request."""
        origin = urllib3.util.parse_url(url)[:4]
        if origin not in self._settings_by_origin:
            self._settings_by_origin[origin] = super().merge_environment_settings(url, *arguments)
        return self._settings_by_origin[origin]

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Disable the redirects of requests, which go to any host and read their bodies with no size limit."""


def _resolve_redirect(response: requests.Response, redacted_url: str) -> str:
    target = urljoin(response.url, response.headers["Location"])
    old, new = urllib3.util.parse_url(response.url), urllib3.util.parse_url(target)
    if new.netloc != old.netloc or new.scheme not in (old.scheme, "https"):
        raise SourceError(
            f"{redacted_url} redirects to another host, {new.scheme}://{new.netloc}. "
            "If you trust it, put that address in the config."
        )
    return target


def _iter_chunks(response: requests.Response, max_bytes: int, max_seconds: float) -> Iterator[bytes]:
    deadline, size = time.monotonic() + max_seconds, 0
    declared_size = response.raw.length_remaining or 0
    while chunk := response.raw.read1(MEGABYTE, decode_content=True):
        size += len(chunk)
        if max(size, declared_size) > max_bytes:
            limit = f"{max_bytes / MEGABYTE:,.0f} MB"
            raise SourceError(f"{redact_address(response.url)} sent more than the limit of {limit}.")
        if time.monotonic() > deadline:
            raise SourceError(f"{redact_address(response.url)} took more than {max_seconds} seconds to respond.")
        yield chunk


def _find_root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact_address(record.getMessage()), None
    return True


# These loggers write whole URLs or responses, to handlers that a host program may own.
for _logger_name in ("urllib3.connection", "urllib3.connectionpool", "pylast"):
    logging.getLogger(_logger_name).addFilter(_redact_record)
