import pytest

from tests.connectors.files.helpers import TableLoader


@pytest.fixture
def tables(tmp_path):
    return TableLoader(tmp_path)
