import pytest

from tests.sql.reference import build_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's datasets, which tests must not modify."""
    return build_demo(tmp_path_factory.mktemp("demo"))
