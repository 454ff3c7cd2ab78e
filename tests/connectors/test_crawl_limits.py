"""Oversized input is refused by a process that could not hold it."""

import json
import os
import subprocess
import sys
import zlib
from itertools import repeat

import pytest

from tests.conftest import REPOSITORY
from tests.fakes.bookmarks import TOKEN, wrap_netscape_entries
from tests.fakes.lastfm import KEY
from tests.fakes.server import Response, Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")

MEGABYTE = bytes(2**20)
READ_SCRIPT = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)
from connectors import errors
from connectors.bookmarks.settings import BookmarksSource
from tests.connectors.crawl_store import CrawlStore
entry = json.loads(sys.argv[1])
try:
    if "path" in entry:
        print(next(BookmarksSource(**entry).create_connector().read_partitions({})).skipped)
    else:
        print(CrawlStore().run_crawl(entry).error)
except errors.SourceError as error:
    print(error)
"""


def read_with_memory_limit(**entry):
    environment = os.environ | {"LASTFM_API_KEY": KEY, "PINBOARD_TOKEN": TOKEN, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", READ_SCRIPT, json.dumps(entry | {"requests_per_second": 0})]
    result = subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    return result.stdout


def generate_gzip_bomb():
    compressor = zlib.compressobj(1, wbits=31)
    return (compressor.compress(block) for block in repeat(MEGABYTE))


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda _: Response(repeat(MEGABYTE)), "limit of 32 MB"),
        (lambda _: Response(generate_gzip_bomb(), headers={"Content-Encoding": "gzip"}), "limit of 32 MB"),
        (lambda _: Response(repeat(MEGABYTE), 302, {"Location": "/"}), "redirects more than 5 times"),
    ],
    ids=["plain", "compressed", "in a redirect"],
)
def test_an_endless_feed(respond, message):
    with Server(respond) as server:
        assert message in read_with_memory_limit(type="bookmarks", url=server.url)


def test_an_endless_response_from_an_api():
    with Server(lambda _: Response(repeat(MEGABYTE))) as server:
        assert "limit of 4 MB" in read_with_memory_limit(type="lastfm", users=["ann"], api_url=server.url)
        assert "limit of 256 MB" in read_with_memory_limit(
            type="bookmarks", service="pinboard-api", base_url=server.url
        )


def test_a_huge_export(tmp_path):
    with (tmp_path / "huge.html").open("wb") as file:
        file.truncate(2**32)
    assert "limit of 256 MB" in read_with_memory_limit(path=file.name)


def test_huge_fields_and_unclosed_markup(tmp_path):
    entries = [
        f'HREF="https://a.example/{"/.." * 2**20}">',
        '"' * 2**21,
        "a='" * 2**20 + ">",
        "a" * 2**22 + ">",
    ]
    path = tmp_path / "long.html"
    path.write_text(wrap_netscape_entries("".join(f"<DT><A {entry}" for entry in entries)))
    assert "a field over 10,000 characters" in read_with_memory_limit(path=str(path))
