"""No accident deletes rows, and `remove` and `--accept-shrink` delete them on request."""

import pytest

from connectors.table.connector import TableConnector
from tests.fakes.bookmarks import TOKEN, FakeBookmarks, Post
from tests.fakes.server import Response
from tests.workflow.samples import COUNTS, QUICK, get_status

ROWS = [(f"user{number % 20}", f"item{number}", 2) for number in range(500)]


@pytest.fixture
def published(project):
    project.publish_rows(ROWS, COUNTS, **QUICK)
    return project


def sum_values(project):
    return project.run_query("SELECT count(*), sum(value) FROM interactions")[0]


def test_a_file_that_shrinks_too_much_is_rejected_until_accepted_once(published):
    published.publish_rows(ROWS[:380], COUNTS)
    published.write_rows(ROWS[:280], header=COUNTS)
    assert "from 380 rows to 280" in published.run_command("run", exit_code=1).stderr
    assert "--accept-shrink" in get_status(published, exit_code=1)["error"]
    assert sum_values(published) == (380, 760)
    published.run_command("run", "--accept-shrink")
    assert sum_values(published) == (280, 560)
    published.write_rows(ROWS[:100], header=COUNTS)
    published.run_command("run", exit_code=1)
    published.publish_rows(ROWS[:100], COUNTS, max_shrink=1)
    assert sum_values(published) == (100, 200)


def test_rows_lost_to_forget_or_a_changed_setting_do_not_count(project):
    rows = [*ROWS[:200], *(("ann", f"item{number}", 1) for number in range(200))]
    project.publish_rows(rows, COUNTS, **QUICK)
    project.run_command("forget", "data", "ann")
    project.publish_rows(ROWS[:200], COUNTS)
    project.update_config(project.write_rows(ROWS[:50], header=COUNTS) | {"user": "user"})
    project.run_command("run")
    assert sum_values(project) == (50, 100)


def test_a_file_cut_in_the_middle_of_a_line_is_rejected(project):
    project.publish_rows([("ann", "12345"), ("bob", "777"), ("bob", "12345")], **QUICK)
    path = project.directory / "rows.csv"
    path.write_bytes(path.read_bytes().rstrip()[:-3])
    assert "ended in a newline" in project.run_command("run", exit_code=1).stderr
    assert project.run_query("SELECT item_id FROM items ORDER BY ALL") == [("12345",), ("777",)]


def test_a_file_that_changes_while_it_is_read_is_rejected(published, monkeypatch):
    read_partitions = TableConnector.read_partitions

    def read_and_modify(connector, unchanged):
        yield from read_partitions(connector, unchanged)
        published.write_rows([*ROWS, *ROWS], header=COUNTS)

    published.write_rows(ROWS[1:], header=COUNTS)
    monkeypatch.setattr(TableConnector, "read_partitions", read_and_modify)
    assert "changed while it was being read" in published.run_command("run", exit_code=1).stderr
    assert sum_values(published) == (500, 1000)


@pytest.mark.parametrize("row_count", [5, 500])
def test_a_mistyped_path_loses_nothing_even_with_accept_shrink(project, row_count):
    project.publish_rows(ROWS[:row_count], COUNTS, **QUICK)
    project.update_config({"type": "table", "path": "rosw.csv"}, top_n=3)
    project.run_command("run", "--accept-shrink", exit_code=3)
    assert sum_values(project) == (row_count, 2 * row_count)


def test_a_deleted_sources_block_loses_nothing(published):
    published.config.write_text('[datasets.data]\nmodel = "item_knn"\n')
    assert "from 500 rows to 0" in published.run_command("run", exit_code=1).stderr
    assert sum_values(published) == (500, 1000)
    published.run_command("run", "--accept-shrink")
    assert sum_values(published) == (0, None)


def test_a_newer_export_under_another_path_replaces_the_old_one(published):
    published.update_config(published.write_rows([*ROWS[20:], ("ann", "item0", 1)], "newer.csv", COUNTS))
    published.run_command("run")
    assert sum_values(published) == (481, 961)
    published.update_config(published.write_rows([("ann", f"other{n}", 1) for n in range(500)], "other.csv", COUNTS))
    assert "tastebud remove data 'table newer.csv'" in published.run_command("run", exit_code=3).stderr
    assert sum_values(published) == (981, 1461)


def test_a_symlinked_or_renamed_file_counts_once(published):
    (published.directory / "link.csv").symlink_to("rows.csv")
    published.run_command("add", "data", "table", "link.csv")
    assert "count once" in published.run_command("run").stderr
    assert sum_values(published) == (500, 1000)
    (published.directory / "rows.csv").rename(published.directory / "renamed.csv")
    published.run_command("add", "data", "table", "renamed.csv")
    published.run_command("run", exit_code=3)
    assert sum_values(published) == (500, 1000)


def test_remove_deletes_a_source_and_its_rows_and_keeps_comments(published):
    published.config.write_text(f"# My comment\n{published.config.read_text()}")
    published.write_rows([("ann", "item0", 1)], "more.csv", COUNTS)
    published.run_command("add", "data", "table", "more.csv")
    published.run_command("run")
    assert "table more.csv" in published.run_command("remove", "data", "table", exit_code=1).stderr
    published.run_command("remove", "data", "./rows.csv")
    assert sum_values(published) == (1, 1)
    assert b"item499" not in published.file.read_bytes()
    assert "nothing new" in published.run_command("run").stderr
    published.run_command("remove", "data", "table")
    assert sum_values(published) == (0, None)
    published.run_command("add", "data", "table", "more.csv")
    assert published.config.read_text().startswith("# My comment")


def test_a_crawl_that_left_the_config_keeps_its_rows_until_it_is_removed(project):
    with FakeBookmarks([Post("ann", "https://example.org/a")]) as service:
        table = project.write_rows([("bob", "b", 1)], header=COUNTS)
        project.update_config(service.create_source(tags=["python"]), table, **QUICK)
        project.run_command("run")
    project.update_config(table, top_n=3)
    project.run_command("run", "--accept-shrink")
    assert len(project.run_query("FROM bookmarks")) == 1
    project.run_command("remove", "data", "bookmarks")
    assert project.run_query("SELECT user_id FROM users") == [("bob",)]
    assert project.run_query("FROM internal.cursors") == project.run_query("FROM internal.privacy_flags") == []


def test_a_config_with_no_sources_keeps_even_a_few_rows(project):
    project.publish_rows(ROWS[:50], COUNTS, **QUICK)
    project.config.write_text('[datasets.data]\nmodel = "item_knn"\n')
    assert "from 50 rows to 0" in project.run_command("run", exit_code=1).stderr
    assert sum_values(project) == (50, 100)


@pytest.mark.parametrize("failing_path", ["rows.csv", "unrelated.csv"])
def test_a_renamed_file_that_has_grown_counts_once_while_a_source_fails(published, failing_path):
    (published.directory / "rows.csv").unlink()
    grown = published.write_rows([*ROWS, ("ann", "item0", 1)], "grown.csv", COUNTS)
    published.update_config({"type": "table", "path": failing_path}, grown)
    published.run_command("run", exit_code=3)
    assert sum_values(published) == (501, 1001)


@pytest.mark.parametrize(("failing_paths", "row_count"), [(["rows.csv"], 490), (["unrelated.csv"], 490), ([], 100)])
def test_a_renamed_file_that_lost_rows_is_not_added_while_the_old_rows_stay(published, failing_paths, row_count):
    (published.directory / "rows.csv").unlink()
    renamed = published.write_rows(ROWS[:row_count], "renamed.csv", COUNTS)
    published.update_config(*({"type": "table", "path": path} for path in failing_paths), renamed)
    assert f"repeats {row_count} of the 500 rows" in published.run_command("run", exit_code=1).stderr
    assert sum_values(published) == (500, 1000)
    published.update_config(renamed)
    published.run_command("run", "--accept-shrink")
    assert sum_values(published) == (row_count, 2 * row_count)


def test_a_symlink_does_not_add_the_rows_of_a_rejected_file(published):
    (published.directory / "link.csv").symlink_to("rows.csv")
    published.run_command("add", "data", "table", "link.csv")
    published.write_rows(ROWS[:200], header=COUNTS)
    published.run_command("run", exit_code=3)
    assert sum_values(published) == (500, 1000)


def test_an_items_file_that_shrinks_too_much_is_rejected(project):
    items = [(item_id, f"Title of {item_id}") for _, item_id, _ in ROWS]
    project.write_rows(items, "items.csv", ("item", "title"))
    project.update_config(project.write_rows(ROWS, header=COUNTS) | {"items": "items.csv"}, **QUICK)
    project.run_command("run")
    project.write_rows(items[:5], "items.csv", ("item", "title"))
    assert "from 500 described items to 5" in project.run_command("run", exit_code=1).stderr
    assert project.run_query("SELECT count(*) FROM items WHERE title != item_id") == [(500,)]


def test_a_mostly_private_account_that_lists_nothing_is_rejected(project, monkeypatch):
    monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)
    monkeypatch.setattr("connectors.bookmarks.pinboard.DOWNLOAD_INTERVAL_SECONDS", 0)
    posts = [Post("ann", f"https://example.org/{number}", private=number >= 20) for number in range(200)]
    with FakeBookmarks(posts) as service:
        project.update_config(service.create_source("pinboard-api", base_url=f"{service.url}/v1"), **QUICK)
        project.run_command("run")
        service.add_posts(Post("ann", "https://example.org/new", time=1_800_000_000))
        service.intercept = lambda request: request.path.endswith("/all") and Response("[]")
        assert "from 200 rows to 0" in project.run_command("run", exit_code=1).stderr
    assert sum_values(project) == (20, 20)
