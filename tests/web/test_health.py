"""Health follows a dataset through its runs, and says what to do about each problem."""

import pytest

from tests.polling import wait_until
from tests.web.markup import fetch_page, select_texts
from tests.web.server import connect_writer

pytestmark = pytest.mark.xdist_group("web")

ROWS = [
    (f"u{user}", f"i{(user + step) % 20}", 5, 1_700_000_000 + step * 86_400) for user in range(40) for step in range(6)
]


def test_health_follows_a_dataset_through_its_runs(site, server):
    def read_health(selector):
        return select_texts(fetch_page(server, "/health", dataset="life"), selector)

    def read_findings():
        return dict(zip(read_health(".findings .badge"), read_health(".findings .label"), strict=True))

    source = site.write_rows([*ROWS, ("", "i1", 5, 1_700_000_000)], "life.csv")
    site.update_config(source, dataset="life", model="item_knn", exports=[{"path": "life_export/"}])
    assert "life has not been run yet" in read_health(".notice")[0]

    site.run_command("run", "life")
    assert read_health("h1") == ["life succeeded"]
    assert read_findings()["skipped rows"].startswith("1 row:")
    assert "life_export" in read_findings()["export"]

    site.run_command("evaluate", "life")
    [(measured_at,)] = site.run_query("SELECT max(measured_at) FROM evaluations", dataset="life")
    assert f"measured {measured_at:%Y-%m-%d %H:%M} UTC" in read_health(".caption")[0]
    assert "item_knn" in read_health("[aria-label=Quality] .title")
    assert not read_health(".quality-warning")

    site.write_rows(ROWS[:60], "life.csv")
    site.run_command("run", "life", exit_code=1)
    assert "240 rows to 60" in read_findings()["source rejected"]
    assert "run failed" not in read_findings()

    (site.directory / "not_a_directory").touch()
    site.update_config(dataset="life", exports=[{"path": "not_a_directory/out/"}])
    site.run_command("run", "life", "--accept-shrink", exit_code=3)
    assert read_health("h1") == ["life partial"]
    assert "tastebud run life" in read_findings()["export failed"]
    assert "240 interactions, and now has 60" in read_health(".quality-warning")[0]
    assert read_health(".runs small") == ["60 interactions", "nothing published", "240 interactions"]
    assert read_health(".growth .axis.y text") == ["50", "100", "150", "200", "250"]

    assert not read_health(".chart.quality")
    site.run_command("evaluate", "life")
    assert not any("may no longer hold" in text for text in read_health(".quality-warning"))
    assert len(read_health(".chart.quality circle")) == 4  # the model and its baseline, twice

    site.update_config(dataset="life", model="user_knn", exports=[])
    site.run_command("run", "life")
    assert "was item_knn, and is now user_knn" in read_health(".quality-warning")[0]
    assert not read_health(".measurements .badge")


def test_a_locked_file_is_not_called_a_failure(site, server):
    def fetch_locked_page():
        page = fetch_page(server, "/health", dataset="markup")
        return "file locked" in select_texts(page, "h1 .badge") and page

    with connect_writer(site.directory / "markup.duckdb"):
        page = wait_until(fetch_locked_page)  # the server caches a status for a second
    assert "failed" not in select_texts(page, "h1 .badge")
    assert "is held open by PID" in " ".join(select_texts(page, ".findings"))
