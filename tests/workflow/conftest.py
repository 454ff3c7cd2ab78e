import pytest

from tests.fakes.lastfm import KEY, FakeLastfm
from tests.workflow.samples import QUICK, create_listeners, create_ratings


@pytest.fixture
def published(project):
    project.publish_rows(create_ratings(), **QUICK)
    return project


@pytest.fixture
def lastfm(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)
    with FakeLastfm(create_listeners("bob", "cleo"), tags={"Band 0": ["rock"]}) as server:
        yield server


@pytest.fixture
def no_lock_timeout(monkeypatch):
    """This process fails at once on a locked file."""
    monkeypatch.setattr("pipelines.warehouse.connections.attach_database.retry.stop", lambda _: True)
