import gzip
import logging
import time
from email.utils import formatdate

import pytest
import requests
import responses

from connectors.errors import SourceError
from connectors.http import Client, call_with_retries
from tests.fakes.server import Response, Server

pytestmark = pytest.mark.usefixtures("sleeps")
URL = "https://feeds.example/a"


def fetch_url(url, requests_per_second=0):
    client = Client(requests_per_second)

    def fetch_once():
        response = client.send_request(url)
        response.raise_for_status()
        return response

    return call_with_retries(fetch_once)


@responses.activate
def test_sets_a_user_agent_and_a_timeout():
    responses.get(URL, body="hello")
    assert fetch_url(URL).body == b"hello"
    request = responses.calls[0].request
    assert request.headers["User-Agent"].startswith("tastebud/")
    assert request.req_kwargs["timeout"] == (10, 30)


@responses.activate
def test_limits_the_rate_to_each_host_across_clients(sleeps):
    responses.get(URL)
    responses.get("https://other.example/")
    for url in (URL, "https://other.example/", URL, URL):
        fetch_url(url, 0.5)
    assert sleeps == [2, 2]


@responses.activate
@pytest.mark.parametrize("as_date", [False, True])
def test_obeys_retry_after_even_with_no_rate_limit(sleeps, as_date):
    wait = formatdate(time.time() + 60, usegmt=True) if as_date else "60"
    responses.get(URL, status=429, headers={"Retry-After": wait})
    responses.get(URL, body="at last")
    assert fetch_url(URL).body == b"at last"
    assert sum(sleeps) == pytest.approx(60, abs=10 * as_date)


@responses.activate
def test_leaves_a_long_retry_after_to_a_later_run():
    responses.get(URL, status=503, headers={"Retry-After": "3600"})
    with pytest.raises(SourceError, match="pause of 60 minutes"):
        fetch_url(URL)
    assert len(responses.calls) == 1


@responses.activate
def test_doubles_its_interval_while_throttled(sleeps):
    times = []
    responses.add_callback("GET", URL, lambda _: times.append(sum(sleeps)) or (429, {"Retry-After": "?"}, ""))
    with pytest.raises(SourceError, match="HTTP 429"):
        fetch_url(URL, 1)
    assert times == [0, 2, 6, 14]


@responses.activate
@pytest.mark.parametrize(
    ("response", "attempt_count"), [({"status": 500}, 4), ({"body": requests.Timeout("slow")}, 4), ({"status": 404}, 1)]
)
def test_retries_only_temporary_failures(response, attempt_count):
    responses.get(URL, **response)
    with pytest.raises(SourceError, match=URL):
        fetch_url(URL)
    assert len(responses.calls) == attempt_count


@responses.activate
def test_follows_redirects_within_the_host():
    responses.get("http://feeds.example/old", status=301, headers={"Location": URL})
    responses.get(URL, body="moved")
    assert fetch_url("http://feeds.example/old").body == b"moved"


@responses.activate
@pytest.mark.parametrize(
    "target",
    ["https://other.example/", "//other.example", "https://feeds.example:8443/", "http://feeds.example/a",
     "https://other.example\\@feeds.example/"],
)  # fmt: skip
def test_refuses_a_redirect_that_leaves_the_host_or_tls(target):
    responses.get(URL, status=302, headers={"Location": target})
    with pytest.raises(SourceError, match="another host"):
        fetch_url(URL)
    assert len(responses.calls) == 1


@responses.activate
def test_refuses_a_redirect_loop():
    responses.get(URL, status=302, headers={"Location": URL})
    with pytest.raises(SourceError, match="more than 5 times"):
        fetch_url(URL)


def test_a_body_shorter_than_announced_is_a_failure():
    with Server(lambda _: Response([b"half"], headers={"Content-Length": "8"})) as server:
        with pytest.raises(SourceError, match="Could not fetch"):
            fetch_url(server.url)
        assert len(server.requests) == 4


def test_times_out_on_a_slow_response(sleeps):
    def iter_slowly():
        while True:
            sleeps.append(1)
            yield b" "

    with Server(lambda _: Response(iter_slowly())) as server, pytest.raises(SourceError, match="300 seconds"):
        fetch_url(server.url)


def test_downloads_to_a_file_and_restarts_after_a_disconnect(tmp_path):
    content = bytes(range(256)) * 10_000
    queued_responses = iter([Response([content[:999]], headers={"Content-Length": "2560000"}), Response(content)])
    with Server(lambda _: next(queued_responses)) as server:
        Client(0).download_file(server.url, tmp_path / "file", max_bytes=len(content))
    assert (tmp_path / "file").read_bytes() == content


def test_a_download_is_capped_by_its_size_once_decompressed(tmp_path):
    response = Response(gzip.compress(bytes(3 * 2**20)), headers={"Content-Encoding": "gzip"})
    with Server(lambda _: response) as server, pytest.raises(SourceError, match="limit of 2 MB"):
        Client(0).download_file(server.url, tmp_path / "file", max_bytes=2 * 2**20)


def test_no_secret_in_an_address_reaches_a_log_or_an_error(caplog):
    caplog.set_level(logging.DEBUG)
    with Server() as server, pytest.raises(SourceError) as caught:
        login = server.url.replace("//", "//ann:hunter2@")
        fetch_url(f"{login}/secret:hunter2/?auth_token=ann:hunter2&private=hunter2&count=5&k=hunter2Ab3Cd4Ef5Gh6")
    assert "count=5" in caplog.text
    assert "hunter2" not in caplog.text + repr(caught.value)
