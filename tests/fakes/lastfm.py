"""A fake last.fm that pages and fails as its documentation says."""

import csv
import json
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from urllib.parse import quote_plus
from xml.sax.saxutils import escape, quoteattr

from tests.fakes.server import Response, Server

KEY = "0123456789abcdef0123456789abcdef"
HTTP_STATUS = {6: 404, 8: 500, 10: 403, 17: 403, 26: 403, 29: 429}
IMAGES = [{"size": size, "#text": f"https://images.example/{size}/{KEY[::-1]}.png"} for size in "smlx"]


@dataclass
class Listener:
    plays: list = field(default_factory=list)  # (Unix time, artist, track), oldest first
    friends: list = field(default_factory=list)
    top_artists: dict | None = None  # counted from the plays if not given
    now_playing: bool = False
    hidden: bool = False


def create_error_response(request, code, message="Something went wrong", status=None, headers=None):
    if request.params.get("format") == "json":
        body = json.dumps({"error": code, "message": message})
    else:
        body = f'<lfm status="failed"><error code="{code}">{escape(message)}</error></lfm>'
    return Response(body, status or HTTP_STATUS.get(code, 400), headers or {})


class FakeLastfm(Server):
    def __init__(self, listeners=None, tags=None):
        super().__init__()
        self.listeners, self.tags = listeners or {}, tags or {}

    def create_source(self, *users, **settings):
        """Return the config entry that crawls this server, given KEY in LASTFM_API_KEY."""
        entry = {"type": "lastfm", "users": list(users), "api_url": f"{self.url}/2.0/"}
        return entry | {"requests_per_second": 0} | settings

    def list_calls(self, method):
        return [request.params for request in self.requests if request.params["method"] == method]

    def handle_request(self, request):
        params = request.params
        if params.get("api_key") != KEY:
            return create_error_response(request, 10, "Invalid API key - You must be granted a valid key by last.fm")
        if params["method"] == "artist.getTopTags":
            tags = self.tags.get(params["artist"], [])
            rows = "".join(f"<tag><name>{escape(tag)}</name><count>100</count></tag>" for tag in tags)
            return _render_xml(f"<toptags artist={quoteattr(params['artist'])}>{rows}</toptags>")
        name = next((name for name in self.listeners if name.lower() == params["user"].lower()), None)
        if name is None:
            return create_error_response(request, 6, "User not found")
        listener = self.listeners[name]
        match params["method"]:
            case "user.getInfo":
                return _render_xml(f"<user><name>{escape(name)}</name></user>")
            case "user.getFriends" if not listener.friends:
                return create_error_response(request, 6, "no such page", status=400)
            case "user.getFriends":
                friends, paging = _select_page(listener.friends, name, params)
                rows = "".join(f"<user><name>{escape(friend)}</name></user>" for friend in friends)
                attributes = " ".join(f"{key}={quoteattr(value)}" for key, value in paging.items())
                return _render_xml(f"<friends {attributes}>{rows}</friends>")
            case _ if listener.hidden:
                return create_error_response(request, 17, "Login: User required to be logged in")
            case "user.getTopArtists":
                return _list_top_artists(name, listener, params)
            case "user.getTopTracks":
                return _list_top_tracks(name, listener, params)
            case "user.getRecentTracks":
                return _list_recent_tracks(name, listener, params)
        return create_error_response(request, 3, "Invalid Method")


def _list_top_artists(name, listener, params):
    counts = Counter(listener.top_artists or (artist for _, artist, _ in listener.plays))
    artists, paging = _select_page(counts.most_common(), name, params)
    rows = [
        {"name": artist, "playcount": str(plays), "url": f"https://www.last.fm/music/{quote_plus(artist)}"}
        for artist, plays in artists
    ]
    return _render_json("topartists", "artist", rows, paging)


def _list_top_tracks(name, listener, params):
    counts = Counter((artist, track) for _, artist, track in listener.plays)
    tracks, paging = _select_page(counts.most_common(), name, params)
    rows = [{"name": track, "playcount": str(plays), "artist": {"name": artist}} for (artist, track), plays in tracks]
    return _render_json("toptracks", "track", rows, paging)


def _list_recent_tracks(name, listener, params):
    start = bisect_left(listener.plays, (int(params.get("from", 0)),))
    end = bisect_left(listener.plays, (int(params.get("to", 2**40)),))
    indices, paging = _select_page(range(end - 1, start - 1, -1), name, params)
    rows = [
        {
            "artist": {"mbid": "", "#text": artist},
            "name": track,
            "album": {"mbid": "", "#text": ""},
            "image": IMAGES,
            "date": {"uts": str(time), "#text": ""},
        }
        for time, artist, track in (listener.plays[index] for index in indices)
    ]
    if listener.now_playing:
        rows.insert(0, {"artist": {"#text": "Playing"}, "name": "Now", "@attr": {"nowplaying": "true"}})
    return _render_json("recenttracks", "track", rows, paging)


def _select_page(rows, user, params):
    size, page = int(params.get("limit", 50)), max(1, int(params.get("page", 1)))
    paging = {"page": page, "perPage": size, "totalPages": -(-len(rows) // size), "total": len(rows)}
    return rows[(page - 1) * size : page * size], {"user": user} | {k: str(v) for k, v in paging.items()}


def _render_json(root, key, rows, paging):
    return Response(json.dumps({root: {key: rows[0] if len(rows) == 1 else rows, "@attr": paging}}))


def _render_xml(content):
    return Response(f'<?xml version="1.0" encoding="UTF-8"?>\n<lfm status="ok">{content}</lfm>')


def load_hetrec_listeners(directory):
    """Return the listeners of HetRec 2011's last.fm sample, named u2, u3 and so on."""

    def read_rows(name):
        with (directory / name).open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]

    artists = {row[0]: row[1] for row in read_rows("artists.dat")}
    listeners = defaultdict(lambda: Listener(top_artists=Counter()))
    for user, artist, plays in read_rows("user_artists.dat"):
        listeners[f"u{user}"].top_artists[artists[artist]] += int(plays)
    for user, friend in read_rows("user_friends.dat"):
        listeners[f"u{user}"].friends.append(f"u{friend}")
    return dict(listeners)
