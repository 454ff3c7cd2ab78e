"""A fake ListenBrainz with the routes, paging, status codes and rate limit headers of listenbrainz-server."""

import json
import re
from collections import Counter
from urllib.parse import unquote

from tests.fakes.server import Response, Server

TOKEN = "0a1b2c3d-0a1b-4c3d-8e5f-0a1b2c3d4e5f"
DEFAULT_COUNT, MAX_COUNT = 25, 1_000
ROUTE = re.compile(r"/1/(?:stats/)?user/(.+)/(listens|listen-count|similar-users|artists|recordings)")


def render_listen(listened_at, artist, track, **fields):
    metadata = {"artist_name": artist, "track_name": track, "additional_info": {}, "mbid_mapping": None}
    return {"inserted_at": listened_at, "listened_at": listened_at, "track_metadata": metadata, **fields}


class FakeListenBrainz(Server):
    """Serves `tests.fakes.lastfm.Listener` objects, whose `friends` are their similar users."""

    def __init__(self, listeners=None):
        super().__init__()
        self.listeners = listeners or {}

    def create_source(self, *users, **settings):
        """Return the config entry that crawls this server."""
        return {"type": "listenbrainz", "users": list(users), "api_url": self.url, "requests_per_second": 0} | settings

    def handle_request(self, request):
        if not (route := ROUTE.fullmatch(request.path)):
            return super().handle_request(request)
        if request.headers.get("Authorization", f"Token {TOKEN}") != f"Token {TOKEN}":
            return _render_json({"code": 401, "error": "Invalid authorization token."}, 401)
        requested_name, resource = unquote(route[1]), route[2]
        name = next((name for name in self.listeners if name.lower() == requested_name.lower()), None)
        if name is None:
            return _render_json({"code": 404, "error": f"Cannot find user: {requested_name}"}, 404)
        listener, count = self.listeners[name], min(int(request.params.get("count", DEFAULT_COUNT)), MAX_COUNT)
        match resource:
            case "similar-users":
                return _render_json({"payload": [{"user_name": user, "similarity": 0.5} for user in listener.friends]})
            case "listen-count":
                payload = {"count": len(listener.plays)}
            case "listens":
                payload = _list_listens(name, listener, request.params, count)
            case _:
                if not (rows := _list_totals(listener, resource)):
                    return Response(status=204)
                payload = {resource: rows[:count], "count": len(rows[:count]), "offset": 0, "range": "all_time"}
        return _render_json({"payload": payload | {"user_id": requested_name}})


def _list_listens(name, listener, params, count):
    """Both bounds are exclusive. With `min_ts`, the page holds the oldest listens. It is always sorted newest first."""
    min_ts, max_ts = int(params.get("min_ts", -1)), int(params.get("max_ts", 2**40))
    plays = sorted(play for play in listener.plays if min_ts < play[0] < max_ts)
    page = plays[:count] if "min_ts" in params else plays[-count:]
    times = [play[0] for play in listener.plays] or [0]
    listens = [render_listen(*play, user_name=name) for play in reversed(page)]
    return {"count": len(listens), "listens": listens, "latest_listen_ts": max(times), "oldest_listen_ts": min(times)}


def _list_totals(listener, resource):
    if resource == "artists":
        counts = Counter(listener.top_artists or (artist for _, artist, _ in listener.plays))
        return [{"artist_name": name, "artist_mbid": None, "listen_count": n} for name, n in counts.most_common()]
    counts = Counter((artist, track) for _, artist, track in listener.plays)
    return [
        {"artist_name": artist, "artist_mbids": [], "track_name": track, "listen_count": n}
        for (artist, track), n in counts.most_common()
    ]


def _render_json(content, status=200):
    headers = {"X-RateLimit-Limit": "30", "X-RateLimit-Remaining": "29", "X-RateLimit-Reset-In": "10"}
    return Response(json.dumps(content), status, headers)
