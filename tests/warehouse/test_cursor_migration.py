"""A crawl continues from a format 1 cursor without reading anything twice."""

import time

import pytest

from connectors.bookmarks.settings import BookmarksSource
from pipelines.warehouse.migrations.cursors import is_private_feed, migrate_cursor, migrate_source_name
from tests.connectors.crawl_store import CrawlStore
from tests.connectors.plays import DAY, NOW, generate_history
from tests.fakes.bookmarks import TOKEN, FakeBookmarks, Post
from tests.fakes.lastfm import KEY, FakeLastfm, Listener

FEED_KEY = "5f0c1b7a9e3d4c2b8a6f1e0d9c8b7a6f5e4d3c2b"


def create_store(source_name, format_1_cursor):
    store = CrawlStore()
    store.cursor = migrate_cursor(source_name, format_1_cursor)
    return store


def test_lastfm_reads_only_what_was_pending(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)
    cursor = {
        ("listener", "Ann"): {"depth": 0, "artists": NOW, "friends": NOW},
        ("listener", "bob"): {"depth": 1, "artists": 0, "friends": NOW},
        ("checked", "Ann"): NOW,
        ("backlog", "Ann"): [0, NOW - 97 * DAY, 1],
        ("artist", "foo"): True,
        ("artist", "bar"): {"name": "Bar", "listeners": 2},
    }
    listeners = {"Ann": Listener(generate_history(100, step=DAY)), "bob": Listener(top_artists={"Foo": 5})}
    with FakeLastfm(listeners, tags={"Bar": ["rock"], "Foo": ["pop"]}) as server:
        store = create_store("lastfm", cursor).run_crawl(server.create_source("Ann"))
    assert (store.error, len(store.plays), store.totals) == (None, 3 + 14, {("bob", "foo"): 5})
    assert (store.items["bar"]["tags"], "tags" in store.items["foo"]) == (["rock"], False)


def test_a_feed_continues_at_its_next_page():
    position = {"read_at": 0, "page": 2, "newest": 124, "known_until": 0, "conditions": {}}
    cursor = {("user", "ann"): position | {"settings": [True, False, 20, 5_000]}, ("user", "bob"): {"read_at": 0}}
    posts = [Post("ann", f"https://a.example/{n}", time=100 + n) for n in range(25)]
    with FakeBookmarks([*posts, Post("bob", "https://b.example/")]) as server:
        store = create_store("bookmarks linkhut", cursor).run_crawl(server.create_source(user="ann"))
    assert (store.error, len(store.bookmarks)) == (None, 5 + 1)


def test_a_pinboard_account_is_downloaded_again_within_its_limit(monkeypatch):
    monkeypatch.setenv("PINBOARD_TOKEN", TOKEN)
    post = Post("ann", "https://a.example/")
    with FakeBookmarks([post]) as server:
        for age, row_count in [(10, 0), (301, 1)]:
            entry = {"version": [post.iso_time, False], "read_at": time.time() - age, "public": ["ab12"]}
            store = create_store("bookmarks pinboard-api", {("account", "ann"): entry})
            assert len(store.run_crawl(server.create_source("pinboard-api")).bookmarks) == row_count


def test_a_staged_deletion_stays_one():
    assert migrate_cursor("lastfm", {("recent", "Ann"): None}) == {("recent_window", "Ann"): None}


@pytest.mark.parametrize(
    ("url", "format_1_address", "is_private"),
    [
        (f"https://a.example/feeds/{FEED_KEY}/all", None, True),
        (f"https://a.example/rss/{FEED_KEY}?token=abc", f"https://a.example/rss/{FEED_KEY}?token=***", True),
        ("https://a.example/secret:abc/u:ann/", "https://a.example/secret:***/u:ann/", False),  # already private
        ("https://a.example/rss/popular/", None, False),
    ],
)
def test_a_feeds_stored_name_becomes_its_current_one(url, format_1_address, is_private):
    stored_name = f"bookmarks {format_1_address or url}"
    assert migrate_source_name(stored_name) == BookmarksSource(url=url).name
    assert FEED_KEY not in migrate_source_name(stored_name)
    assert is_private_feed(stored_name) == is_private
