import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import responses

from tests.fakes.bookmarks import FakeBookmarks, Post, render_atom
from tests.fakes.lastfm import KEY, FakeLastfm, Listener
from tests.fakes.server import Response
from tests.project import Project
from tests.warehouse.format_1 import scenario


def extract_project(directory):
    """Extract the format 1 project into `directory`."""
    with tarfile.open(Path(__file__).with_name("project.tar.xz")) as archive:
        archive.extractall(directory, filter="data")
    return Project(directory)


@contextmanager
def serve_sources(plays=scenario.PLAYS, posts=scenario.POSTS):
    """Serve the project's crawled sources at their configured URLs, and yield the last.fm and bookmark servers."""
    listeners = {user: Listener(top_artists=artists) for user, artists in scenario.TOP_ARTISTS.items()}
    listeners["ann"] = Listener(plays=plays, friends=list(scenario.TOP_ARTISTS))
    keyed_feed = Response(render_atom([Post(*post) for post in scenario.KEYED_FEED_POSTS]))
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        responses.RequestsMock(assert_all_requests_are_fired=False) as request_mock,
        FakeLastfm(listeners) as lastfm,
        FakeBookmarks([Post(*post) for post in posts]) as bookmarks,
    ):
        monkeypatch.setenv("LASTFM_API_KEY", KEY)
        bookmarks.intercept = lambda request: request.path == scenario.KEYED_FEED_PATH and keyed_feed
        scenario.register_proxy(request_mock, scenario.LASTFM_URL, lastfm)
        scenario.register_proxy(request_mock, scenario.BOOKMARKS_URL, bookmarks)
        yield lastfm, bookmarks


@pytest.fixture
def old_project(tmp_path):
    return extract_project(tmp_path)
