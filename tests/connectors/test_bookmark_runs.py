"""Bookmarks from end to end: the command, exports and fake services, and the published file."""

import pytest

from pipelines.demo import bookmarks
from tests.fakes.bookmarks import (
    TOKEN,
    FakeBookmarks,
    Post,
    load_citeulike_posts,
    render_api_json,
    render_atom,
    render_netscape,
    render_rss,
)
from tests.fakes.server import Response

A, B, C = (f"https://{name}.example/" for name in "abc")
POSTS = [Post("ann", A), Post("bob", A), Post("bob", B, "Bee", ("data",))]
PAIRS_QUERY = "SELECT user_id, item_id FROM interactions ORDER BY ALL"


@pytest.fixture
def service():
    with FakeBookmarks(POSTS) as server:
        yield server


def test_a_tag_suffices_for_recommendations(project, service):
    project.run_command(
        "add", "data", "bookmarks", "--service", "linkhut", "--tag", "python", "--base-url", service.url
    )
    project.config.write_text(project.config.read_text() + "requests_per_second = 0\n")
    project.run_command("run")
    for subject in (["ann"], ["--like", "HTTPS://A.example?utm_source=x"]):
        assert [row["item_id"] for row in project.read_json("recommend", "data", *subject)] == [B]
    assert project.run_query("SELECT title, url, tags FROM items WHERE item_id = ?", B) == [("Bee", B, ["data"])]
    assert "nothing new" in project.run_command("run").output


def test_exports_are_summarised_with_what_was_skipped(project):
    posts = [POSTS[0], Post("ann", "javascript:void(0)"), Post("ann", C, private=True)]
    (project.directory / "ann.html").write_text(render_netscape(posts))
    (project.directory / "bob.json").write_text(render_api_json(POSTS[1:]))
    project.run_command("add", "data", "bookmarks", "ann.html", "bob.json")
    output = project.run_command("run").output
    assert "1: not an http(s) link" in output and "1: private" in output
    assert project.run_query(PAIRS_QUERY) == [("ann", A), ("bob", A), ("bob", B)]


@pytest.mark.parametrize("model", ["auto", "item_knn", "user_knn", "popular"])
@pytest.mark.parametrize("browser", [True, False])
def test_what_one_person_holds_privately_serves_them_alone(project, service, model, browser):
    secret = Post("me", "https://intranet.example/", "Salaries", private=True)
    (project.directory / "me.html").write_text(
        render_netscape([secret, Post("me", A, "My own title", private=True)], browser)
    )
    export = {"type": "bookmarks", "path": "me.html", "include_private": not browser}
    project.update_config(export, service.create_source(tags=["python"]), model=model)
    project.run_command("run")
    assert project.run_query("SELECT item_id FROM recommendations WHERE user_id = 'me'") == [(B,)]
    results = [
        project.run_query("FROM recommendations WHERE user_id != 'me'"),
        project.run_query("SELECT other_item_id FROM item_similarities"),
        project.run_query("SELECT other_item_id FROM item_weights"),
        project.read_json("recommend", "data", "--like", A),
        project.read_json("recommend", "data", "ann", "--tag", "python"),
        project.read_json("similar", "data", "--item", A),
    ]
    assert B in repr(results)
    assert not [word for word in ("intranet", "Salaries", "My own title") if word in repr(results)]


def list_recommended(project, user):
    return [row[0] for row in project.run_query("SELECT item_id FROM recommendations WHERE user_id = ?", user)]


def test_one_persons_exports_are_one_user_and_private_until_shared(project):
    for name, urls in {"firefox": [A, B], "chrome": [A, B], "bob": [A]}.items():
        project.config.with_name(f"{name}.html").write_text(render_netscape([Post("", url) for url in urls], True))
    project.run_command("add", "data", "bookmarks", "firefox.html", "--user", "ann")
    project.run_command("add", "data", "bookmarks", "chrome.html", "--user", "Ann")
    project.run_command("add", "data", "bookmarks", "bob.html")
    assert "--shared" in project.run_command("run").output
    assert (project.run_query(PAIRS_QUERY), list_recommended(project, "bob")) == (
        [("ann", A), ("ann", B), ("bob", A)],
        [],
    )
    project.run_command("add", "data", "bookmarks", "chrome.html", "--shared")
    project.run_command("run")
    assert list_recommended(project, "bob") == [B]


@pytest.mark.parametrize("change", ["marked private in an export", "feed gone"])
def test_a_crawled_bookmark_that_is_withdrawn_is_no_longer_recommended(project, service, change):
    project.update_config(service.create_source(tags=["python"]), model="popular")
    project.run_command("run")
    assert list_recommended(project, "ann") == [B]
    if change == "feed gone":
        service.intercept = lambda request: request.path.endswith("~bob") and Response("", 404)
    else:
        project.config.with_name("Bob.json").write_text(render_api_json([Post("bob", B, private=True)]))
        project.run_command("add", "data", "bookmarks", "Bob.json")
    project.run_command("run")
    assert list_recommended(project, "ann") == []


def test_the_rows_of_a_single_feed_are_private_while_it_is_gone(project, service):
    feeds = [{"type": "bookmarks", "url": f"{service.url}/json/u:{user}/"} for user in ("ann", "bob")]
    project.update_config(*(feed | {"requests_per_second": 0} for feed in feeds), model="popular")
    project.run_command("run")
    service.intercept = lambda request: "bob" in request.path and Response("", 404)
    assert "HTTP 404" in project.run_command("run", exit_code=3).output
    assert (len(project.run_query(PAIRS_QUERY)), list_recommended(project, "ann")) == (3, [])
    service.intercept = lambda request: None
    project.run_command("run")
    assert list_recommended(project, "ann") == [B]


def test_a_bookmark_deleted_from_pinboard_is_deleted(project, service, monkeypatch):
    monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)
    monkeypatch.setattr("connectors.bookmarks.pinboard.DOWNLOAD_INTERVAL_SECONDS", 0)
    project.update_config(service.create_source("pinboard-api"), model="popular")
    project.run_command("run")
    service.posts[0] = Post("ann", C, time=1_800_000_000)
    project.run_command("run")
    assert project.run_query(PAIRS_QUERY) == [("ann", C)]


def test_a_failed_pinboard_download_is_not_repeated_by_the_next_run(project, service, monkeypatch):
    monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)
    project.update_config(service.create_source("pinboard-api"))
    service.intercept = lambda request: request.path.endswith("/all") and Response("", 500)
    project.run_command("run", exit_code=1)
    assert "five minutes" in project.run_command("run").output
    assert [request.path for request in service.requests].count("/v1/posts/all") == 1


def test_a_crawl_that_robots_txt_stops_succeeds_and_keeps_its_rows(project, service):
    project.update_config(service.create_source(tags=["python"]), model="popular")
    project.run_command("run")
    service.robots_txt = "User-agent: *\nDisallow: /\n"
    assert "robots.txt disallows" in project.run_command("run").output
    assert len(project.run_query(PAIRS_QUERY)) == 3


@pytest.mark.parametrize("template", ["/feeds/{}/all", "/rss/{}", "/rss?token={}"], ids=["linkding", "path", "query"])
def test_feeds_with_keys_are_private_and_the_keys_stay_in_the_config(project, service, template):
    keys = {"ann": "5f0c1b7a9e3d4c2b8a6f1e0d9c8b7a6f5e4d3c2b", "bob": "0d9c8b7a6f5e4d3c2b5f0c1b7a9e3d4c2b8a6f1e"}
    service.intercept = lambda request: Response(
        render_rss([Post("", url) for url in ([A] if keys["ann"] in repr(request) else [A, B])])
    )
    output = ""
    for user, key in keys.items():
        output += project.run_command(
            "add", "data", "bookmarks", service.url + template.format(key), "--user", user
        ).output
    assert project.config.stat().st_mode & 0o777 == 0o600
    project.update_config(model="popular")
    output += project.run_command("--verbose", "run").output + project.run_command("status").output
    assert (len(project.run_query(PAIRS_QUERY)), list_recommended(project, "ann")) == (3, [])
    stored = [
        path.read_bytes() for path in project.config.parent.rglob("*") if path.is_file() and path != project.config
    ]
    assert not [key for key in keys.values() for text in (output.encode(), *stored) if key.encode() in text]


@pytest.mark.parametrize("body", ["<html><body>Down</body></html>", render_atom(POSTS)[:-50]], ids=["page", "cut off"])
def test_a_broken_feed_fails_its_source_and_loses_nothing(project, service, sleeps, body):
    project.update_config({"type": "bookmarks", "url": f"{service.url}/_/feed/python"})
    project.run_command("run")
    service.intercept = lambda request: Response(body)
    assert "could not be read as bookmarks" in project.run_command("run", exit_code=1).output
    assert project.run_query(PAIRS_QUERY) == [("ann", A), ("bob", A)]


def test_secrets_reach_no_output_and_no_file_but_the_config(project, service, monkeypatch):
    monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)
    secret = TOKEN.partition(":")[2]
    service.add_posts(Post("ann", "https://ann:hunter2@c.example/?token=hunter2"))
    project.update_config(service.create_source("pinboard-api"))
    output = project.run_command("add", "data", "bookmarks", f"{service.url}/secret:hunter2/?private=hunter2").output
    output += project.run_command("run", exit_code=3).output + project.run_command("status", exit_code=3).output
    assert project.run_query(PAIRS_QUERY) == [("ann", A), ("ann", C)]
    contents = [path.read_bytes() for path in project.directory.rglob("*") if path.is_file() and path != project.config]
    assert not [text for text in (output.encode(), *contents) if b"hunter2" in text or secret.encode() in text]


def test_the_demo_recommends_python_to_a_python_reader(project):
    project.update_config(*bookmarks.write_sample(project.directory))
    project.run_command("run")
    best = project.read_json("recommend", "data", bookmarks.EXAMPLE_USER, "-n", "5")
    assert [bookmarks.TAGS[row["title"]] for row in best] == ["python"] * 5


@pytest.mark.parametrize("preset", ["linkhut", "pinboard"])
def test_what_is_crawled_from_citeulike_is_what_was_served(project, real_data, sleeps, preset):
    posts = load_citeulike_posts(real_data / "citeulike-a", users=150)
    readers = {post.user for post in posts if "review" in post.tags}
    served = {(post.user, post.url, post.title) for post in posts if post.user in readers}
    with FakeBookmarks(posts) as service:
        throttled = Response("Slow down", 429, {"Retry-After": "3"})
        service.intercept = lambda request: len(service.requests) % 17 == 0 and throttled
        budget = {"linkhut": 120, "pinboard": 20}[preset]
        project.update_config(service.create_source(preset, tags=["review"], calls_per_run=budget), model="item_knn")
        project.run_command("run")
        assert 0 < len(project.run_query(PAIRS_QUERY)) < len(served)
        for _ in range(2):
            project.run_command("run")
    assert set(project.run_query("SELECT user_id, url, title FROM bookmarks")) == served
