import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.project import Project

pytest_plugins = ["tests.postgres"]

REPOSITORY = Path(__file__).parent.parent

os.environ.pop("PREFECT_API_URL", None)  # or every run of the tests would go through the developer's own server


def require_dependency(available, reason):
    """Skip the test unless `available`. CI provides every requirement, so there the test fails instead."""
    if not available:
        (pytest.fail if os.environ.get("TASTEBUD_REQUIRE_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_data():
    """The directory of public datasets that may not be committed; docs/development.md lists them."""
    directory = Path(os.environ.get("TASTEBUD_DATA", REPOSITORY.parent / "shared" / "data"))
    require_dependency(directory.is_dir(), "needs the public datasets: set TASTEBUD_DATA to their directory")
    return directory


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def sleeps(monkeypatch):
    """The duration of each `time.sleep` in the test's thread, which advances the HTTP client's clock and returns."""
    durations, test_thread, real_sleep = [], threading.current_thread(), time.sleep

    def record_sleep(seconds):
        (durations.append if threading.current_thread() is test_thread else real_sleep)(seconds)

    monkeypatch.setattr(time, "sleep", record_sleep)
    for module in ("http", "rate_limits"):
        clock = SimpleNamespace(sleep=durations.append, monotonic=lambda: sum(durations))
        monkeypatch.setattr(f"connectors.{module}.time", clock)
    monkeypatch.setattr("connectors.rate_limits._rate_limiters", {})
    return durations
