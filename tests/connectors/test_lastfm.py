import json
import logging
import random
import re
import time
import traceback
from bisect import insort
from collections import Counter

import pytest
import responses

from tests.connectors.crawl_store import CrawlStore
from tests.connectors.plays import DAY, NOW, generate_history, list_served_plays
from tests.fakes.lastfm import KEY, FakeLastfm, Listener, create_error_response
from tests.fakes.server import Response

RECENT, TOP = "user.getRecentTracks", "user.getTopArtists"


@pytest.fixture
def lastfm(monkeypatch, sleeps):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)
    with FakeLastfm() as server:
        yield server


def create_friend_chain(length):
    return {f"u{n}": Listener(friends=[f"u{n + 1}"], top_artists={f"Artist {n}": 1}) for n in range(length)}


@pytest.mark.parametrize(
    "listener",
    [
        pytest.param(Listener(generate_history(2), now_playing=True), id="now playing"),
        pytest.param(Listener(generate_history(1)), id="one play, sent as an object"),
        pytest.param(Listener(now_playing=True), id="nothing but now playing"),
        pytest.param(Listener([(NOW - 9, "Foo", "A"), (NOW - 9, "Foo", "B")]), id="two in one second"),
        pytest.param(Listener([(n // 450, "Foo", f"{n:03}") for n in range(900)]), id="imported as 1970"),
        pytest.param(Listener(generate_history(400)), id="two full pages"),
    ],
)
def test_plays_loaded_twice_are_those_served(lastfm, listener):
    lastfm.listeners["Ann"] = listener
    store = CrawlStore().run_crawl(lastfm.create_source("ann")).run_crawl(lastfm.create_source("ANN"))
    assert (store.error, store.plays) == (None, list_served_plays(lastfm))


def test_a_late_play_arrives_without_reading_the_whole_history_again(lastfm):
    lastfm.listeners["Ann"] = Listener(generate_history(1_000, step=DAY))
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    insort(lastfm.listeners["Ann"].plays, (NOW - 10 * DAY, "Late", "Track"))
    lastfm.requests.clear()
    assert store.run_crawl(lastfm.create_source("Ann")).plays == list_served_plays(lastfm)
    assert [len(lastfm.list_calls(method)) for method in (RECENT, TOP)] == [1, 0]


@pytest.mark.parametrize("change", ["new", "late", "deleted"])
def test_a_change_between_two_pages_loses_nothing(lastfm, change):
    plays = generate_history(500)
    lastfm.listeners["Ann"] = Listener(plays)

    def update_history(request):
        if request.params["method"] == RECENT and len(lastfm.list_calls(RECENT)) == 2:
            if change == "deleted":
                plays.pop()
            else:
                insort(plays, (int(time.time()) if change == "new" else NOW - DAY, "Foo", "Between"))

    lastfm.intercept = update_history
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert {play for play in list_served_plays(lastfm) if play[2] != "Between"} <= store.plays
    assert list_served_plays(lastfm) <= store.run_crawl(lastfm.create_source("Ann")).plays


def create_empty_page(request):
    paging = {"user": "Ann", "page": "2", "perPage": "200", "total": "500"}
    return Response(json.dumps({"recenttracks": {"track": [], "@attr": paging}}))


FAULTS = {
    "error 2": lambda request: create_error_response(request, 2),
    "error 8": lambda request: create_error_response(request, 8),
    "error 8 as HTTP 200": lambda request: create_error_response(request, 8, status=200),
    "throttled": lambda request: create_error_response(request, 29, headers={"Retry-After": "5"}),
    "web page": lambda request: Response("<html><body>Bad gateway</body></html>", 502),
    "cut off": lambda request: Response('{"recenttracks":{"track":['),
    "not UTF-8": lambda request: Response(b"\xff\xfe\xfd"),
}
PAGE_FAULTS = FAULTS | {
    "short page": create_empty_page,
    "another user's": lambda request: Response(
        create_empty_page(request).body.replace("Ann", "Bob").replace("500", "0")
    ),
}


@pytest.mark.parametrize("fault", PAGE_FAULTS)
def test_page_two_fails_once(lastfm, fault):
    lastfm.listeners["Ann"] = Listener(generate_history(500))
    faults = [PAGE_FAULTS[fault]]
    lastfm.intercept = lambda request: faults and request.params.get("page") == "2" and faults.pop()(request)
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert (faults, store.error, store.plays) == ([], None, list_served_plays(lastfm))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("method", ["user.getInfo", "user.getFriends", "artist.getTopTags", TOP, RECENT])
def test_what_keeps_failing_is_reported_and_fetched_by_a_later_run(lastfm, method, fault):
    lastfm.listeners |= {"Ann": Listener(generate_history(3), ["Bob"]), "Bob": Listener(top_artists={"Foo": 5})}
    lastfm.tags["Foo"] = ["Rock"]
    lastfm.intercept = lambda request: request.params["method"] == method and FAULTS[fault](request)
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert "last.fm" in str(store.error)
    lastfm.intercept = lambda request: None
    assert store.run_crawl(lastfm.create_source("Ann")).error is None
    assert (store.plays, store.totals["Bob", "foo"]) == (list_served_plays(lastfm), 5)
    assert store.items["foo"] == {
        "item_id": "foo", "title": "Foo", "url": "https://www.last.fm/music/Foo", "tags": ["rock"]
    }  # fmt: skip


def drop_play(lastfm, track):
    """Make `lastfm` leave `track` out of every page, while the page's total still counts it."""

    def filter_response(request):
        if request.params["method"] != RECENT:
            return None
        body = json.loads(lastfm.handle_request(request).body)
        rows = body["recenttracks"]["track"]
        body["recenttracks"]["track"] = [
            row for row in (rows if isinstance(rows, list) else [rows]) if row["name"] != track
        ]
        return Response(json.dumps(body))

    lastfm.intercept = filter_response


@pytest.mark.parametrize("track", ["Track 0", "Track 1", "Track 100", "Track 201", "Track 300"])
def test_a_page_that_stays_short_blocks_nothing_and_is_requested_again(lastfm, track):
    lastfm.listeners["Ann"] = Listener(generate_history(401, step=DAY))
    drop_play(lastfm, track)
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert store.plays == {play for play in list_served_plays(lastfm) if play[2] != track}
    assert (store.error, store.skipped) == (None, {"incomplete pages of plays": 1})
    assert "are missing" in store.notes[0] and "50" in {call["limit"] for call in lastfm.list_calls(RECENT)}
    store.run_crawl(lastfm.create_source("Ann"))
    lastfm.intercept = lambda request: None
    assert store.run_crawl(lastfm.create_source("Ann")).plays == list_served_plays(lastfm)
    assert ("gaps", "Ann") not in store.cursor


def test_a_play_that_never_comes_stops_being_requested(lastfm):
    lastfm.listeners["Ann"] = Listener(generate_history(30, step=DAY))
    drop_play(lastfm, "Track 0")
    store, call_counts = CrawlStore(), []
    for _ in range(7):
        lastfm.requests.clear()
        store.run_crawl(lastfm.create_source("Ann"))
        call_counts.append(len(lastfm.list_calls(RECENT)))
    assert call_counts == [2, 3, 3, 3, 3, 3, 1]


def test_a_plus_sign_in_an_artists_url_is_encoded_twice(lastfm):
    lastfm.listeners["Ann"] = Listener([(NOW - 9, "Owls + Co", "One")], top_artists={"Other": 1})
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert store.items["owls + co"]["url"] == "https://www.last.fm/music/Owls+%252B+Co"


def test_a_dataset_that_changes_to_tracks_gets_top_tracks(lastfm):
    lastfm.listeners |= {"Ann": Listener(friends=["bob"]), "bob": Listener([(1, "Foo", "One"), (2, "Foo", "One")])}
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    store.level = "track"
    assert store.run_crawl(lastfm.create_source("Ann")).totals == {("bob", "foo"): 2, ("bob", "foo", "One"): 2}


def test_listeners_who_always_fail_block_nobody(lastfm):
    friends = [f"bad{n}" for n in range(7)] + ["good"]
    lastfm.listeners |= {"Ann": Listener(friends=friends), "good": Listener(top_artists={"Foo": 1})}
    lastfm.intercept = lambda request: (
        request.params.get("user", "").startswith("bad") and create_error_response(request, 8)
    )
    store = CrawlStore().run_crawl(lastfm.create_source("Ann", friends=1))
    assert len(lastfm.list_calls(TOP)) == 1 + 5 * 4  # five in a row end the run
    assert store.run_crawl(lastfm.create_source("Ann", friends=1)).totals == {("good", "foo"): 1}


def test_hidden_and_unknown_friends_are_reported_and_those_without_friends_kept(lastfm):
    lastfm.listeners |= {
        "Ann": Listener(generate_history(1), ["shy", "gone", "loner"]),
        "shy": Listener(generate_history(1), hidden=True),
        "loner": Listener(top_artists={"Foo": 2, "FOO": 3}),
    }
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert store.error is None
    assert store.totals == {("Ann", "artist 0"): 1, ("loner", "foo"): 5}
    assert store.skipped == {"hidden listeners": 1, "unknown listeners": 1}
    assert store.notes == ["Skipped the unknown listener gone.", "Skipped the hidden listener shy."]


def test_a_misspelt_seed_is_a_failure_and_a_hidden_one_is_reported(lastfm):
    lastfm.listeners |= {"Ann": Listener(generate_history(1)), "shy": Listener(hidden=True)}
    store = CrawlStore().run_crawl(lastfm.create_source("Anm", "shy", "Ann"))
    assert str(store.error) == "User Anm: last.fm has no such user. Check the spelling."
    assert "Skipped the plays of shy, who hides their recent listening." in store.notes
    assert store.plays == list_served_plays(lastfm)


def test_depth_and_size_bound_the_community_and_can_be_raised(lastfm):
    lastfm.listeners |= create_friend_chain(9)
    store = CrawlStore()
    for settings, size in [
        ({"friends": 0}, 1),
        ({}, 3),
        ({"friends": 8, "max_listeners": 5}, 5),
        ({"friends": 8}, 9),
    ]:
        assert len(store.run_crawl(lastfm.create_source("u0", **settings)).totals) == size
    assert len(lastfm.list_calls(TOP)) == 9


def test_a_new_seed_lowers_the_depth_of_their_friends(lastfm):
    lastfm.listeners |= create_friend_chain(9)
    assert (
        len(CrawlStore().run_crawl(lastfm.create_source("u0")).run_crawl(lastfm.create_source("u0", "u2")).totals) == 5
    )


def test_the_least_recently_read_are_refreshed_first(lastfm):
    lastfm.listeners |= create_friend_chain(3)
    store = CrawlStore().run_crawl(lastfm.create_source("u0"))
    store.cursor["listener", "u1"]["artist_read_at"] -= 8 * DAY
    store.cursor["listener", "u2"]["artist_read_at"] -= 9 * DAY
    lastfm.requests.clear()
    store.run_crawl(lastfm.create_source("u0"))
    assert [call["user"] for call in lastfm.list_calls(TOP)] == ["u2", "u1"]


def test_a_small_budget_is_shared_and_the_rest_comes_over_several_runs(lastfm):
    friends = {f"u{n}": Listener(top_artists={f"Band {n}": 1}) for n in range(20)}
    lastfm.listeners |= {"Ann": Listener(generate_history(5_000), list(friends))} | friends
    source = lastfm.create_source("Ann", calls_per_run=20)
    store = CrawlStore().run_crawl(source)
    assert Counter(request.params["method"] for request in lastfm.requests) == {
        "user.getInfo": 1, RECENT: 7, TOP: 7, "user.getFriends": 1, "artist.getTopTags": 4
    }  # fmt: skip
    assert store.notes == ["Used all 20 calls (calls_per_run). The next run continues."]
    for _ in range(7):
        store.run_crawl(source)
    assert (store.notes, store.plays, len(store.totals)) == ([], list_served_plays(lastfm), 27)
    assert len(lastfm.list_calls("artist.getTopTags")) == 27


@pytest.mark.parametrize("seed", range(5))
def test_any_history_completes_under_any_budget_and_faults(lastfm, seed):
    rng = random.Random(seed)
    times = rng.choices([0, 1, NOW - 5, *range(NOW - 30 * DAY, NOW, DAY)], [20, 1, 9] + [1] * 30, k=1_500)
    lastfm.listeners["Ann"] = Listener(sorted((when, "Foo", str(n)) for n, when in enumerate(times)))
    lastfm.intercept = lambda request: rng.random() < 0.3 and create_error_response(request, 8)
    store = CrawlStore()
    for _ in range(25):
        store.run_crawl(lastfm.create_source("Ann", calls_per_run=rng.randint(1, 6)))
    assert store.plays == list_served_plays(lastfm)


def test_forgotten_users_are_neither_fetched_nor_mentioned(lastfm):
    lastfm.listeners |= {"Ann": Listener(generate_history(1), ["Bob"]), "Bob": Listener(generate_history(1))}
    store = CrawlStore(forgotten={"bob"}).run_crawl(lastfm.create_source("Ann", "Bob"))
    assert store.plays == list_served_plays(lastfm)
    assert "bob" not in repr([vars(store) | {"forgotten": None}, lastfm.requests]).lower()


@pytest.mark.parametrize("method", ["user.getInfo", RECENT])
def test_a_suspended_key_stops_the_source_at_once_and_shows_nowhere(lastfm, caplog, method):
    caplog.set_level(logging.DEBUG)
    lastfm.listeners["Ann"] = Listener(generate_history(1))
    lastfm.intercept = lambda request: (
        request.params["method"] == method and create_error_response(request, 26, f"Key {KEY}")
    )
    failure = CrawlStore().run_crawl(lastfm.create_source("Ann")).error
    assert lastfm.list_calls(method) == [lastfm.requests[-1].params]
    assert "https://www.last.fm/api/account/create" in str(failure) and "paid" in str(failure)
    assert "api_key=***" in caplog.text
    assert KEY not in caplog.text + "".join(traceback.format_exception(failure))


def test_a_missing_key_says_how_to_get_one(lastfm, monkeypatch):
    monkeypatch.delenv("LASTFM_API_KEY")
    assert "set LASTFM_API_KEY" in str(CrawlStore().run_crawl(lastfm.create_source("Ann")).error)
    assert lastfm.requests == []


@responses.activate
def test_calls_are_a_second_apart_by_default(monkeypatch, sleeps):
    monkeypatch.setenv("LASTFM_API_KEY", KEY)
    url = "https://scrobbler.example/2.0/"
    responses.get(url, body='<lfm status="failed"><error code="6">User not found</error></lfm>', status=404)
    CrawlStore().run_crawl({"type": "lastfm", "users": ["a", "b", "c"], "api_url": url})
    assert sleeps == [1, 1]


def test_unusable_rows_are_counted(lastfm):
    lastfm.listeners["Ann"] = Listener([(1, " ", "A"), (2, "Foo", "x" * 10_001), (3, "rock&reggae", "=1+1")])
    store = CrawlStore().run_crawl(lastfm.create_source("Ann"))
    assert [play[1:3] for play in store.plays] == [("rock&reggae", "=1+1")]
    assert set(store.skipped) == {"no artist named", "a name over 10,000 characters"}


def test_corrupt_responses_never_crash_the_crawl(lastfm):
    rng = random.Random(1)
    lastfm.listeners |= {"Ann": Listener(generate_history(2), ["Bob"]), "Bob": Listener(top_artists={"Foo": 5})}
    lastfm.tags["Foo"] = ["rock"]
    invalid_tokens = ["", "null", "[]", "{}", '""', "-1", "0", "9" * 30, "\\ud800", "<a/>", "<name/>", "<user/>", " "]

    def create_corrupt_response(request):
        pieces = re.findall(r"<[^>]*>|\w+|.", lastfm.handle_request(request).body, re.DOTALL)
        for _ in range(rng.randint(0, 2)):
            pieces[rng.randrange(len(pieces))] = rng.choice(invalid_tokens)
        return Response("".join(pieces))

    lastfm.intercept = create_corrupt_response
    outcomes = {CrawlStore().run_crawl(lastfm.create_source("Ann")).error is None for _ in range(40)}
    assert outcomes == {True, False}
