"""For one user and URL, the latest privacy flag wins, and private rows never describe a public item."""

from tests.fakes.bookmarks import FakeBookmarks, Post
from tests.workflow.samples import COUNTS, QUICK

PAGE, OTHER_PAGE = "https://example.org/page", "https://example.org/other"


def write_export(project, flag_by_url, title="Page", **settings):
    links = [f'<DT><A HREF="{url}" PRIVATE="{flag:d}">{title}</A>' for url, flag in flag_by_url.items()]
    (project.directory / "ann.html").write_text(f"<!DOCTYPE NETSCAPE-Bookmark-file-1><DL>{''.join(links)}</DL>")
    return {"type": "bookmarks", "path": "ann.html", "user": "ann"} | settings


def is_visible(project, url):
    project.run_command("run")
    return bool(project.run_query("FROM popular_items WHERE item_id = ?", url))


def test_an_export_overrides_an_earlier_crawl(project):
    with FakeBookmarks([Post("ann", PAGE), Post("bob", OTHER_PAGE)]) as service:
        crawl = service.create_source(tags=["python"])
        project.update_config(crawl, **QUICK)
        assert is_visible(project, PAGE)
        project.update_config(crawl, write_export(project, {PAGE: True, OTHER_PAGE: False}))
        assert not is_visible(project, PAGE)
        write_export(project, {PAGE: False, OTHER_PAGE: False})
        assert is_visible(project, PAGE)
        write_export(project, {OTHER_PAGE: False})
        assert not is_visible(project, PAGE)


def test_a_private_flag_wins_within_a_run_and_outlasts_its_removed_export(project):
    with FakeBookmarks([Post("ann", PAGE), Post("ann", OTHER_PAGE)]) as service:
        export = write_export(project, {PAGE: True, OTHER_PAGE: False})
        project.update_config(service.create_source(tags=["python"]), export, **QUICK)
        assert not is_visible(project, PAGE)
        project.run_command("remove", "data", "ann.html")
        assert not is_visible(project, PAGE)
        assert is_visible(project, OTHER_PAGE)


def test_the_url_of_a_skipped_private_bookmark_is_not_stored(project):
    project.update_config(write_export(project, {PAGE: False, "https://example.org/zqxjkvw": True}), **QUICK)
    project.run_command("run")
    assert b"zqxjkvw" not in project.file.read_bytes()


def test_a_private_row_neither_titles_nor_counts_towards_a_public_item(project):
    table = project.write_rows([("ann", PAGE, 3), ("bob", PAGE, 1)], header=COUNTS) | {"item_key": "url"}
    project.update_config(write_export(project, {PAGE: True}, "Secret", include_private=True), table, **QUICK)
    project.run_command("run")
    assert project.run_query("SELECT title, user_count FROM popular_items") == [(PAGE, 2)]
    assert project.run_query("SELECT value FROM interactions ORDER BY user_id") == [(3,), (1,)]
