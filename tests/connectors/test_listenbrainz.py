"""The crawl of ListenBrainz, against a loopback server."""

import logging
import random
import re
import time
from collections import Counter

import pytest

from tests.connectors.crawl_store import CrawlStore
from tests.connectors.plays import DAY, NOW, generate_history, list_served_plays
from tests.fakes.lastfm import Listener
from tests.fakes.listenbrainz import TOKEN, FakeListenBrainz
from tests.fakes.server import Response


@pytest.fixture
def server(sleeps):
    with FakeListenBrainz() as server:
        yield server


@pytest.mark.parametrize(
    "plays",
    [
        pytest.param([], id="none"),
        pytest.param(generate_history(1), id="one"),
        pytest.param(generate_history(2_000), id="two full pages"),
        pytest.param([(NOW - 9_000 + n // 700, "Foo", str(n)) for n in range(2_100)], id="seconds that span pages"),
    ],
)
def test_listens_crawled_twice_are_those_served(server, plays):
    server.listeners["Ann"] = Listener(plays)
    store = CrawlStore().run_crawl(server.create_source("ann")).run_crawl(server.create_source("ANN"))
    assert (store.error, store.notes, store.plays) == (None, [], list_served_plays(server))


def test_a_later_run_reads_only_recent_listens(server):
    server.listeners["Ann"] = Listener(generate_history(3_000, step=DAY))
    store = CrawlStore().run_crawl(server.create_source("Ann"))
    server.listeners["Ann"].plays += [(NOW - 10 * DAY, "Late", "Track"), (int(time.time()), "New", "Track")]
    server.requests.clear()
    assert store.run_crawl(server.create_source("Ann")).plays == list_served_plays(server)
    assert min(int(request.params.get("max_ts", NOW)) for request in server.requests) >= NOW


def test_listens_imported_into_the_past_are_found(server):
    server.listeners["Ann"] = Listener(generate_history(100, step=DAY))
    store = CrawlStore().run_crawl(server.create_source("Ann"))
    server.listeners["Ann"].plays.append((NOW - 50 * DAY + 1, "Imported", "Track"))
    assert store.run_crawl(server.create_source("Ann")).plays == list_served_plays(server)


def test_more_than_a_page_in_one_second_is_reported_and_blocks_nothing(server):
    plays = [(NOW - 99 * DAY, "Old", "Track"), *((NOW - 50 * DAY, "Foo", str(n)) for n in range(1_001))]
    server.listeners["Ann"] = Listener(plays)
    store = CrawlStore().run_crawl(server.create_source("Ann"))
    assert (len(store.plays), store.skipped) == (1_001, {"incomplete pages of plays": 1})
    assert "old" in {play[1] for play in store.plays}


def test_the_community_comes_from_similar_users(server):
    server.listeners |= {
        "Ann": Listener(generate_history(1), ["a/b ?", "new", "gone"]),
        "a/b ?": Listener(friends=["far"], top_artists={"Foo": 2, "FOO": 3}),
        "new": Listener(),  # no statistics yet
        "far": Listener(friends=["too far"], top_artists={"Bar": 1}),
        "too far": Listener(top_artists={"Baz": 1}),
    }
    store = CrawlStore().run_crawl(server.create_source("Ann"))
    assert store.totals == {("Ann", "artist 0"): 1, ("a/b ?", "foo"): 5, ("far", "bar"): 1}
    assert (store.error, store.notes) == (None, ["Skipped the unknown listener gone."])


def test_a_dataset_of_tracks_gets_top_recordings(server):
    server.listeners |= {"Ann": Listener(friends=["bob"]), "bob": Listener([(1, "Foo", "One"), (2, "Foo", "One")])}
    assert CrawlStore(level="track").run_crawl(server.create_source("Ann")).totals == {("bob", "foo", "One"): 2}


def test_a_misspelled_seed_fails_and_a_forgotten_one_is_not_mentioned(server):
    server.listeners |= {"Ann": Listener(generate_history(1), ["Bob"]), "Bob": Listener(generate_history(1))}
    store = CrawlStore(forgotten={"bob"}).run_crawl(server.create_source("Bob", "Anm", "Ann"))
    assert str(store.error) == "User Anm: ListenBrainz has no such user. Check the spelling."
    assert store.plays == list_served_plays(server)
    assert "bob" not in repr([store.cursor, server.requests]).lower()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_completes_under_small_budgets_and_faults(server, seed):
    rng = random.Random(seed)
    plays = [(NOW - rng.randrange(40) * DAY, f"Artist {n % 9}", str(n)) for n in range(2_500)]
    server.listeners |= {"Ann": Listener(plays, ["bob"]), "bob": Listener(top_artists={"Foo": 4})}
    server.intercept = lambda request: rng.random() < 0.3 and Response("", rng.choice([429, 502, 200]))
    store = CrawlStore()
    for _ in range(8):
        store.run_crawl(server.create_source("Ann", calls_per_run=rng.randint(3, 9)))
    expected_totals = Counter(("Ann", artist.lower()) for _, artist, _ in plays) | Counter({("bob", "foo"): 4})
    assert (store.plays, store.totals) == (list_served_plays(server), expected_totals)


def test_an_exhausted_rate_limit_is_waited_out(server, sleeps):
    def set_remaining_requests(request):
        response = server.handle_request(request)
        response.headers["X-RateLimit-Remaining"] = "0" if len(server.requests) == 1 else "5"
        return response

    server.listeners["Ann"], server.intercept = Listener(), set_remaining_requests
    CrawlStore().run_crawl(server.create_source("Ann"))
    assert sleeps == [10]


@pytest.mark.parametrize(
    ("settings", "contact"), [({}, "https://listenbrainz.org/user/Ann"), ({"contact": "a@b.example"}, "a@b.example")]
)
def test_the_user_agent_has_a_version_and_a_contact(server, settings, contact):
    CrawlStore().run_crawl(server.create_source("Ann", api_url=f"{server.url}/1/", **settings))
    (request,) = server.requests
    assert request.path == "/1/user/Ann/listens" and "Authorization" not in request.headers
    assert re.fullmatch(rf"tastebud/\S+ \( {contact} \)", request.headers["User-Agent"])


def test_a_token_is_sent_and_a_refused_one_appears_nowhere(server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    server.listeners["Ann"] = Listener()
    monkeypatch.setenv("LISTENBRAINZ_TOKEN", TOKEN)
    assert CrawlStore().run_crawl(server.create_source("Ann")).error is None
    assert server.requests[0].headers["Authorization"] == f"Token {TOKEN}"
    for token in ("wrong-token", "wrong-token\nsecond-line", "wrong-token…"):
        monkeypatch.setenv("LISTENBRAINZ_TOKEN", token)
        message = str(CrawlStore().run_crawl(server.create_source("Ann")).error)
        assert "LISTENBRAINZ_TOKEN" in message and "wrong-token" not in message + caplog.text
