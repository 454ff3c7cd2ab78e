from dataclasses import replace

import pytest
import responses

from tests.connectors.crawl_store import CrawlStore
from tests.fakes.bookmarks import TOKEN, FakeBookmarks, Post, render_api_json, render_atom, render_feed_json, render_rss
from tests.fakes.server import Response

POSTS = [
    Post("ann", "https://A.example/?b=1&a=2"),
    Post("ann", "https://ann.example/", tags=()),
    Post("bob", "https://A.example/?b=1&a=2", tags=("other",)),  # found only through the URL
    Post("bob", "https://bob.example/", tags=("other",)),
    Post("eve", "https://eve.example/", tags=("other",)),  # not reachable from the seeds
]
ANN_KEYS = {("ann", "https://a.example/?a=2&b=1"), ("ann", "https://ann.example/")}
BOB_KEYS = {("bob", "https://a.example/?a=2&b=1"), ("bob", "https://bob.example/")}
TEMPLATES = {"tag_feed": "/rss/t:{tag}/", "user_feed": "/rss/u:{user}/"}


@pytest.fixture
def service(sleeps):
    with FakeBookmarks(POSTS) as server:
        yield server


def generate_posts(user, count, first=0):
    return [Post(user, f"https://many.example/{n}", tags=(), time=1_800_000_000 + n) for n in range(first, count)]


def list_feed_requests(service):
    return [request for request in service.requests if request.path != "/robots.txt"]


def create_feed_source(url, **settings):
    return {"type": "bookmarks", "url": url, "requests_per_second": 0} | settings


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"service": "linkhut", "tags": ["python"]}, ANN_KEYS | BOB_KEYS),
        ({"service": "delicious", "tags": ["python"]}, ANN_KEYS | BOB_KEYS),
        ({"service": "linkhut", "user": "ann"}, ANN_KEYS | BOB_KEYS),
        ({"service": "pinboard", "tags": ["python"]}, ANN_KEYS),
        ({"service": "mine", "tags": ["python"], **TEMPLATES}, ANN_KEYS),
    ],
)
def test_crawls_from_tags_to_urls_to_users(service, settings, expected):
    store = CrawlStore().run_crawl(service.create_source(**settings))
    assert (store.error, set(store.bookmarks)) == (None, expected)


def test_any_tag_can_be_asked_for_and_an_unused_one_is_reported(service):
    service.add_posts(Post("kim", "https://kim.example/", tags=("c/c++ #1?",)))
    store = CrawlStore().run_crawl(service.create_source(tags=["c/c++ #1?", "pythn"]))
    assert set(store.bookmarks) == {("kim", "https://kim.example/")}
    assert store.notes == ["The service shows no bookmarks tagged pythn."]


def test_requests_are_conditional_and_paging_stops_at_stored_bookmarks(service):
    service.add_posts(*generate_posts("ann", 100))
    source = service.create_source(tags=["python"])
    store = CrawlStore().run_crawl(source)
    service.requests.clear()
    store.run_crawl(source)
    assert {request.status for request in list_feed_requests(service)} == {304}
    service.add_posts(*generate_posts("ann", 125, first=100))
    service.requests.clear()
    assert len(store.run_crawl(source).bookmarks) == 4 + 125
    assert [request.params["p"] for request in service.requests if request.status == 200] == ["1", "2"]


def test_a_small_budget_accumulates_and_downloads_nothing_twice(service):
    service.add_posts(*generate_posts("bob", 90))
    store = CrawlStore()
    for run in range(1, 7):
        store.run_crawl(service.create_source(tags=["python"], calls_per_run=3))
        assert len(list_feed_requests(service)) == 3 * run
    downloads = [(request.path, request.params["p"]) for request in service.requests if request.status == 200]
    assert (len(store.bookmarks), len(downloads)) == (4 + 90, len(set(downloads)))


def test_a_crawls_size_is_bounded_until_the_bounds_are_raised(service):
    service.add_posts(*generate_posts("ann", 100))
    store = CrawlStore().run_crawl(service.create_source(tags=["python"], max_feeds=1, pages_per_feed=2))
    assert store.skipped == {"user feeds beyond max_feeds": 1}
    assert len(store.bookmarks) == 2 + 40
    assert len(store.run_crawl(service.create_source(tags=["python"])).bookmarks) == 4 + 100


@pytest.mark.parametrize(
    "response",
    [
        Response("<html><body>Try later</body></html>"),
        Response(render_atom(POSTS)[:-200]),
        Response(render_feed_json(POSTS)[:-20]),
        Response(""),
        Response("", 500),
    ],
)
def test_an_invalid_feed_fails_and_the_others_are_still_read(service, response):
    service.intercept = lambda request: request.path.endswith("~ann") and response
    store = CrawlStore().run_crawl(service.create_source(tags=["python"]))
    assert str(store.error).startswith(f"User ann: {service.url}/_/feed/~ann")
    assert set(store.bookmarks) > BOB_KEYS
    service.intercept = lambda request: None
    assert set(store.run_crawl(service.create_source(tags=["python"])).bookmarks) == ANN_KEYS | BOB_KEYS


def test_a_user_who_has_gone_is_reported_but_a_missing_seed_fails(service):
    service.intercept = lambda request: request.path.endswith("~bob") and Response("", 404)
    store = CrawlStore().run_crawl(service.create_source(tags=["python"]))
    assert (store.error, store.notes) == (None, ["Skipped the hidden or unknown user bob."])
    assert "HTTP 404" in str(CrawlStore().run_crawl(service.create_source(user="bob")).error)


@pytest.mark.parametrize("seeds", [{"tags": ["python"]}, {"tags": ["python"], "user": "bob"}])
@pytest.mark.parametrize("status", [403, 404, 410])
def test_the_rows_of_a_user_whose_feed_is_gone_are_deleted_until_it_returns(service, seeds, status):
    service.add_posts(*generate_posts("bob", 30))
    store = CrawlStore().run_crawl(service.create_source(**seeds))
    all_rows = set(store.bookmarks)
    service.intercept = lambda request: request.path.endswith("~bob") and Response("", status)
    for _ in range(2):
        assert (set(store.run_crawl(service.create_source(**seeds)).bookmarks), store.error) == (ANN_KEYS, None)
    service.intercept = lambda request: None
    assert set(store.run_crawl(service.create_source(**seeds)).bookmarks) == all_rows


@pytest.mark.parametrize("seeds", [{"tags": ["python"]}, {"user": "ann"}])
def test_a_service_that_refuses_every_request_fails_and_deletes_nothing(service, seeds):
    store = CrawlStore().run_crawl(service.create_source(**seeds))
    service.intercept = lambda request: Response("", 403)
    assert set(store.run_crawl(service.create_source(**seeds)).bookmarks) == ANN_KEYS | BOB_KEYS
    assert "HTTP 403" in str(store.error)


class TestRobots:
    def test_only_named_feeds_are_read_where_all_is_disallowed(self, service):
        service.robots_txt = "User-agent: *\nDisallow: /\n"
        store = CrawlStore().run_crawl(service.create_source(tags=["python"], user="eve"))
        assert {request.path for request in service.requests} == {"/robots.txt", "/_/feed/python", "/_/feed/~eve"}
        assert (store.error, len(store.bookmarks), len(store.notes)) == (None, 2, 1)
        assert "robots.txt disallows" in store.notes[0] and "obey_robots" in store.notes[0]
        service.requests.clear()
        assert (
            set(store.run_crawl(service.create_source(tags=["python"], obey_robots=False)).bookmarks)
            > ANN_KEYS | BOB_KEYS
        )
        assert service.requests == list_feed_requests(service)

    def test_rules_for_this_product_apply_by_path(self, service, sleeps):
        service.robots_txt = "User-agent: *\nDisallow: /\n\nUser-agent: tastebud\nCrawl-delay: 7\nDisallow: /*~bob\n"
        store = CrawlStore().run_crawl(service.create_source(tags=["python"]))
        assert set(store.bookmarks) == ANN_KEYS | {("bob", "https://a.example/?a=2&b=1")}
        assert set(sleeps) == {7}

    def test_an_unreachable_file_stops_the_crawl_until_a_later_run(self, service):
        service.intercept = lambda request: request.path == "/robots.txt" and Response("", 503)
        store = CrawlStore().run_crawl(service.create_source(tags=["python"]))
        assert ("robots.txt" in str(store.error), len(list_feed_requests(service))) == (True, 1)
        service.intercept = lambda request: None
        assert set(store.run_crawl(service.create_source(tags=["python"])).bookmarks) == ANN_KEYS | BOB_KEYS


def test_forgotten_users_are_neither_fetched_nor_mentioned(service):
    store = CrawlStore(forgotten={"bob"}).run_crawl(service.create_source(tags=["python"], user="Bob"))
    assert set(store.bookmarks) == ANN_KEYS
    assert "bob" not in repr([store.cursor, store.notes, service.requests]).lower()


@responses.activate
def test_a_single_feed_accumulates_and_no_other_is_requested():
    url, modified_at = "https://feeds.example/rss/popular/", "Wed, 01 May 2024 10:00:00 GMT"
    responses.get(url, body=render_rss(POSTS[:2]), headers={"Last-Modified": modified_at})
    responses.get(url, body=render_rss(POSTS[2:4]))
    assert (
        set(CrawlStore().run_crawl(create_feed_source(url)).run_crawl(create_feed_source(url)).bookmarks)
        == ANN_KEYS | BOB_KEYS
    )
    assert [call.request.headers.get("If-Modified-Since") for call in responses.calls] == [None, modified_at]


@responses.activate
def test_a_feed_that_names_nobody_needs_a_user():
    responses.get(url := "https://feeds.example/", body=render_api_json(POSTS[:2]))
    assert "--user" in str(CrawlStore().run_crawl(create_feed_source(url)).error)
    assert set(CrawlStore().run_crawl(create_feed_source(url, user="ann")).bookmarks) == ANN_KEYS


@responses.activate
@pytest.mark.parametrize("path", ["rss/secret:k3y/u:ann/", "feeds/k3y0123456789abcdef0123456789/all", "rss?token=k3y"])
def test_a_feed_with_a_secret_is_private_unless_shared(path):
    responses.get(url := f"https://feeds.example/{path}", body=render_rss(POSTS[:2]))
    store = CrawlStore()
    for settings, is_private in [({}, True), ({"shared": True}, False)]:
        store.run_crawl(create_feed_source(url, **settings))
        assert ([row["is_private"] for row in store.bookmarks.values()], list(store.privacy_flags)) == (
            [is_private] * 2,
            [("", "")],
        )
    responses.replace("GET", url, status=500)
    assert "k3y" not in str(store.run_crawl(create_feed_source(url)).error)
    responses.replace("GET", url, body=render_rss(POSTS[:1]))
    assert [row["is_private"] for row in store.run_crawl(create_feed_source(url)).bookmarks.values()] == [True]


class TestPinboardApi:
    @pytest.fixture(autouse=True)
    def token(self, monkeypatch):
        monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)

    def advance_five_minutes(self, store):
        store.cursor["account", "ann"]["requested_at"] -= 300
        return store

    def test_downloads_only_after_a_change_and_within_pinboards_limits(self, service, sleeps):
        source = service.create_source("pinboard-api", requests_per_second=1)
        store = CrawlStore().run_crawl(source).run_crawl(source)
        assert (set(store.bookmarks), sleeps) == (ANN_KEYS, [3, 3])
        service.add_posts(*generate_posts("ann", 1))
        assert "five minutes" in store.run_crawl(source).notes[0]
        assert len(self.advance_five_minutes(store).run_crawl(source).bookmarks) == 3
        assert [request.path for request in service.requests].count("/v1/posts/all") == 2

    def test_a_failed_download_is_not_repeated_within_five_minutes(self, service):
        service.intercept = lambda request: request.path.endswith("/all") and Response("", 500)
        store = CrawlStore().run_crawl(service.create_source("pinboard-api"))
        assert "HTTP 500" in str(store.error)
        service.intercept = lambda request: None
        assert "five minutes" in store.run_crawl(service.create_source("pinboard-api")).notes[0]
        assert [request.path for request in service.requests].count("/v1/posts/all") == 1
        assert (
            set(self.advance_five_minutes(store).run_crawl(service.create_source("pinboard-api")).bookmarks) == ANN_KEYS
        )

    def test_a_bookmark_that_is_deleted_or_made_private_is_removed(self, service):
        store = CrawlStore().run_crawl(service.create_source("pinboard-api"))
        service.posts[:2] = [replace(POSTS[1], private=True, time=1_800_000_000)]
        self.advance_five_minutes(store).run_crawl(service.create_source("pinboard-api"))
        assert (store.bookmarks, store.privacy_flags["ann", POSTS[1].url]) == ({}, True)
        self.advance_five_minutes(store).run_crawl(service.create_source("pinboard-api", include_private=True))
        assert [row["is_private"] for row in store.bookmarks.values()] == [True]

    @pytest.mark.parametrize("token", ["", "ann:WRONGTOKEN"])
    def test_a_missing_or_refused_token_says_where_to_get_one(self, service, monkeypatch, token):
        monkeypatch.setenv("PINBOARD_TOKEN", token)
        message = str(CrawlStore().run_crawl(service.create_source("pinboard-api")).error)
        assert "pinboard.in/settings/password" in message and "WRONGTOKEN" not in message
