"""The interval between requests to each host, shared by all clients in the process."""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

import urllib3

from connectors.errors import SourceError

MAX_WAIT_SECONDS = 120  # a longer wait is left to a later run
MAX_BACKOFF_FACTOR = 8


class RateLimiter:
    """Schedules the requests to one host."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_request_at = self._blocked_until = -math.inf
        self._backoff_factor = 1

    def wait_for_slot(self, interval: float, redacted_url: str) -> None:
        """Sleep until the next request is allowed, at least `interval` seconds after the previous one.

        Raises:
            SourceError: The host asked for a pause of more than MAX_WAIT_SECONDS.
        """
        with self._lock:
            now = time.monotonic()
            if (pause := self._blocked_until - now) > MAX_WAIT_SECONDS:
                raise SourceError(f"{redacted_url} asks for a pause of {pause / 60:.0f} minutes. Run again after it.")
            slot = max(now, self._last_request_at + interval * self._backoff_factor, self._blocked_until)
            self._last_request_at = slot
        if slot > now:
            time.sleep(slot - now)

    def record_response(self, status: int, headers: Mapping[str, str]) -> None:
        """Back off after HTTP 429, and apply `Retry-After` or an exhausted `X-RateLimit` window."""
        self._backoff_factor = min(2 * self._backoff_factor, MAX_BACKOFF_FACTOR) if status == 429 else 1
        is_exhausted = status == 429 or headers.get("X-RateLimit-Remaining") == "0"
        if pause := headers.get("Retry-After") or (is_exhausted and headers.get("X-RateLimit-Reset-In")):
            with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
                self._blocked_until = time.monotonic() + urllib3.Retry().parse_retry_after(pause)


_rate_limiters: dict[str, RateLimiter] = {}


def get_rate_limiter(url: str) -> RateLimiter:
    """Return the rate limiter of the host and port in `url`."""
    return _rate_limiters.setdefault(urllib3.util.parse_url(url).netloc or "", RateLimiter())
