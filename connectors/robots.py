"""A host's robots.txt, interpreted by RFC 9309."""

from urllib.parse import urljoin

from protego import Protego

from connectors.http import PRODUCT_NAME, Client, call_with_retries
from connectors.rate_limits import MAX_WAIT_SECONDS

MAX_PARSED_BYTES = 500 * 1024  # the least that the RFC allows


class RobotsPolicy:
    """Fetches the robots.txt of `base_url`'s host, and applies its `Crawl-delay` to `client`.

    Raises:
        SourceError: The file is unreachable, in which case the RFC forbids a crawl. A missing file allows one.
    """

    def __init__(self, client: Client, base_url: str) -> None:
        self.url = urljoin(base_url, "/robots.txt")
        request_count = client.request_count
        self._rules = Protego.parse(call_with_retries(lambda: self._fetch_text(client)))
        client.request_count = request_count  # so that the smallest `calls_per_run` still reads a feed
        self._delay_seconds = self._rules.crawl_delay(PRODUCT_NAME) or 0
        if self._delay_seconds <= MAX_WAIT_SECONDS:
            client.interval_seconds = max(client.interval_seconds, self._delay_seconds)

    def can_fetch(self, url: str) -> bool:
        """Return whether `url` is allowed. A `Crawl-delay` above MAX_WAIT_SECONDS disallows everything."""
        return self._delay_seconds <= MAX_WAIT_SECONDS and self._rules.can_fetch(url, PRODUCT_NAME)

    def _fetch_text(self, client: Client) -> str:
        response = client.send_request(self.url)
        if 400 <= response.status < 500 and response.status not in (408, 429):
            return ""
        response.raise_for_status()
        return response.body[:MAX_PARSED_BYTES].decode("utf-8-sig", "replace")
