"""Bookmarks in each format, and one fake server for Delicious, Pinboard and linkhut."""

import csv
import hashlib
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from urllib.parse import unquote

from tests.fakes.server import Response, Server

TOKEN = "ann:0123456789ABCDEF0123"


@dataclass(frozen=True)
class Post:
    user: str
    url: str
    title: str = "Title"
    tags: tuple = ("python",)
    time: int = 1_714_557_600
    private: bool = False

    @property
    def iso_time(self):
        return datetime.fromtimestamp(self.time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def render_feed_json(posts):
    return json.dumps(
        [
            {"u": post.url, "d": post.title, "n": None, "dt": post.iso_time, "a": post.user, "t": post.tags or [""]}
            for post in posts
        ]
    )


def render_api_json(posts):
    return json.dumps(
        [
            {"href": post.url, "description": post.title, "time": post.iso_time, "tags": " ".join(post.tags)}
            | {"extended": "", "shared": "no" if post.private else "yes"}
            for post in posts
        ]
    )


def render_api_xml(posts):
    rows = "".join(
        f'<post href="{escape(post.url)}" time="{post.iso_time}" description="{escape(post.title)}" '
        f'tag="{escape(" ".join(post.tags))}" shared="{"no" if post.private else "yes"}"/>\n'
        for post in posts
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<posts user="{posts[0].user}">\n{rows}</posts>\n'


def render_rss(posts):
    items = "".join(
        f'<item rdf:about="{escape(post.url)}"><title>{escape(post.title)}</title><link>{escape(post.url)}</link>'
        f"<dc:date>{post.iso_time}</dc:date><dc:creator>{post.user}</dc:creator>"
        f"<dc:subject>{escape(' '.join(post.tags))}</dc:subject></item>\n"
        for post in posts
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<rdf:RDF xmlns="http://purl.org/rss/1.0/" '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<channel><title>Bookmarks</title></channel>\n{items}</rdf:RDF>\n"
    )


def render_atom(posts):
    entries = "".join(
        f"<entry><id>{escape(post.url)}</id><title>{escape(post.title)}</title><updated>{post.iso_time}</updated>"
        f'<link rel="alternate" href="{escape(post.url)}"/><author><name>{post.user}</name></author>'
        + "".join(f'<category term="{escape(tag)}"/>' for tag in post.tags)
        + "</entry>\n"
        for post in posts
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">\n{entries}</feed>'


def render_netscape(posts, browser=False):
    def format_attributes(post):
        return "" if browser else f' PRIVATE="{int(post.private)}" TAGS="{escape(",".join(post.tags))}"'

    return wrap_netscape_entries(
        "".join(
            f'<DT><A HREF="{escape(post.url)}" ADD_DATE="{post.time}"{format_attributes(post)}>'
            f"{escape(post.title)}</A>\n"
            for post in posts
        )
    )


def wrap_netscape_entries(entries):
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<TITLE>Bookmarks</TITLE>\n<DL><p>\n{entries}</DL><p>\n"


ROUTES = [
    (r"/v2/json/tag/(.+)", "tag", render_feed_json),
    (r"/v2/json/url/(.+)", "md5", render_feed_json),
    (r"/v2/json/(.+)", "user", render_feed_json),
    (r"/json/t:(.+)/", "tag", render_feed_json),
    (r"/json/u:(.+)/", "user", render_feed_json),
    (r"/rss/t:(.+)/", "tag", render_rss),
    (r"/rss/u:(.+)/", "user", render_rss),
    (r"/_/feed/~(.+)", "user", render_atom),
    (r"/_/feed/-(.+)", "url", render_atom),
    (r"/_/feed/(.+)", "tag", render_atom),
]


class FakeBookmarks(Server):
    """Feeds show public posts, newest first, with an ETag. The API shows all of TOKEN's owner's."""

    def __init__(self, posts=()):
        super().__init__()
        self.posts, self._feeds = [], {}
        self.robots_txt = None
        self.add_posts(*posts)

    def add_posts(self, *posts):
        self.posts += posts
        for post in (post for post in posts if not post.private):
            md5 = hashlib.md5(post.url.encode()).hexdigest()
            for feed in [("user", post.user), ("url", post.url), ("md5", md5), *(("tag", t) for t in post.tags)]:
                self._feeds.setdefault(feed, []).append(post)

    def create_source(self, service="linkhut", **settings):
        """Return the config entry that crawls this server."""
        entry = {"type": "bookmarks", "service": service, "base_url": self.url, "requests_per_second": 0}
        return entry | settings

    def handle_request(self, request):
        if request.path == "/robots.txt" and self.robots_txt is not None:
            return Response(self.robots_txt)
        if request.path.startswith("/v1/posts/"):
            return self._handle_api(request)
        for pattern, entity_type, render in ROUTES:
            if route := re.fullmatch(pattern, request.path):
                return self._handle_feed(request, entity_type, unquote(route[1]), render)
        return super().handle_request(request)

    def _handle_feed(self, request, entity_type, name, render):
        posts = sorted(self._feeds.get((entity_type, name), []), key=lambda post: -post.time)
        if entity_type == "user" and not posts:
            return super().handle_request(request)
        size, page = int(request.params.get("count", 20)), int(request.params.get("p", 1))
        body = render(posts[(page - 1) * size : page * size])
        etag = f'"{hashlib.md5(body.encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return Response(status=304)
        return Response(body, headers={"ETag": etag})

    def _handle_api(self, request):
        if request.params.get("auth_token") != TOKEN:
            return Response("API requires authentication", 401)
        posts = [post for post in self.posts if post.user == TOKEN.partition(":")[0]]
        if request.path.endswith("/update"):
            return Response(json.dumps({"update_time": max(post.iso_time for post in posts)}))
        return Response(render_api_json(posts))


def load_citeulike_posts(directory, users):
    """Return what the first `users` users of CiteULike-a saved, each article with its first three tags."""

    def read_rows(name):
        with (directory / name).open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))[1:]

    tags = {item: tuple(filter(None, tags.split("|")[:3])) for item, tags in read_rows("items.csv")}
    return [
        Post(f"u{user}", f"https://papers.example/{item}", f"Article {item}", tags[item], 1_300_000_000 + row)
        for row, (user, item) in enumerate(read_rows("bookmarks.csv"))
        if int(user) < users
    ]
