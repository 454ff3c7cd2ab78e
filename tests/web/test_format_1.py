"""The server reads a format 1 file through a migrated copy, until the dataset's first run under this release."""

import json

from tests.warehouse.format_1.conftest import extract_project
from tests.web.server import run_dashboard

PAGES = ("/", "/explore", "/compare", "/try", "/health")


def test_pages_and_lists_come_from_an_unmodified_format_1_file(tmp_path):
    project = extract_project(tmp_path)
    file = project.directory / "films.duckdb"
    content = file.read_bytes()
    expected_rows = json.loads((project.directory / "outputs.json").read_text())["recommend films 1 -n 3"]
    with run_dashboard(project) as server:
        rows = server.get_json("films", "recommendations", user_id="1", n=3)["items"]
        assert [row["item_id"] for row in rows] == [row["item_id"] for row in expected_rows]
        assert len(server.get_json("films", "recommendations", like="1", n=3)["items"]) == 3
        for path in PAGES:
            response = server.send_request(path, dataset="films", user="1", like="1", why=rows[0]["item_id"])
            assert response.status_code == 200, response.text
    assert "Traceback" not in server.output
    assert file.read_bytes() == content
