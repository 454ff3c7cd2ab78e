"""The synthetic input of the format 1 fixture, shared by its generator and its tests.

It imports nothing from tastebud, since the generator runs it against the format 1 code.
"""

import http.client
import re
import unicodedata
from contextlib import closing
from urllib.parse import urlsplit

# Part of each crawl's source name, so it cannot hold the mock server's ephemeral port.
LASTFM_URL = "https://lastfm.example"
BOOKMARKS_URL = "https://bookmarks.example"
FEED_KEY = "3f9c2a7d51e84b06a9d2c47e18f05b63d7a1e924"
KEYED_FEED_PATH = f"/feeds/{FEED_KEY}/all"

GENERATED_AT = 1_735_732_800  # 2025-01-01 12:00 UTC

# films: ids as format 1 stored them. Format 2 stores NFC, and `901` for `901.0`.
FORGOTTEN_NFD_USER = unicodedata.normalize("NFD", "José")
FORGOTTEN_DECIMAL_USER = "901.0"
RETAINED_NFD_USER = unicodedata.normalize("NFD", "Zoë")
RETAINED_DECIMAL_USER = "902.0"
NFD_ITEM = unicodedata.normalize("NFD", "Café Noir")

# music: (Unix time, artist, track). The format 1 crawl stops before it reaches the oldest page.
PLAYS = [(1_700_000_000 + 300 * index, f"Band {index % 7}", f"Track {index}") for index in range(900)]
TOP_ARTISTS = {
    user: {f"Band {(offset + index) % 10}": 20 - index for index in range(4)}
    for offset, user in enumerate(["bob", "cy", "di", "eve", "flo", "gus", "hal"])
}
FORGOTTEN_LISTENER = "eve"

# links and unpublished: (user, url, title, tags, Unix time).
POSTS = [
    (f"reader{user}", f"https://pages.example/{page}", f"Page {page}", ("python",) if page < 3 else ("data",), time)
    for user in range(8)
    for page, time in ((page, 1_714_000_000 + 100 * user + page) for page in (user % 3, 3 + user, 4 + user))
]

# private: every title, tag and URL that only a private row holds contains this marker.
PRIVATE_MARKER = "confidential"
SHARED_URL = "https://pages.example/shared"
PRIVATE_URL = f"https://intranet.example/{PRIVATE_MARKER}"
BARE_URL = "https://pages.example/bare"
# A linkding feed, which includes private bookmarks and does not mark them.
KEYED_FEED_POSTS = [
    ("fay", SHARED_URL, "Shared page", ("python",), 1_714_000_000),
    ("fay", f"https://clinic.example/{PRIVATE_MARKER}", f"{PRIVATE_MARKER} appointment", ("health",), 1_714_000_001),
]

# Arguments of the read-only commands whose format 1 output the fixture records.
RECORDED_COMMANDS = [
    ("recommend", "films", "1"),
    ("recommend", "films", "1", "-n", "3"),
    ("recommend", "films", "1", "--tag", "Comedy"),
    ("recommend", "films", "unknown-user"),
    ("recommend", "films", "--like", "Film 3", "--like", "id:5=1"),
    ("recommend", "music", "bob"),
    ("recommend", "shop", "c1"),
    ("recommend", "shop", "--like", "Product 2"),
    ("similar", "films", "--item", "Film 3", "-n", "5"),
    ("similar", "films", "--user", "1", "-n", "5"),
    ("similar", "music", "--item", "Band 1"),
    ("sql", "films", "SELECT user_id, item_id, score FROM my_top_picks ORDER BY ALL"),
    ("sql", "films", "FROM recommend_to('2', n := 5, tag := 'Drama')"),
    ("sql", "films", "FROM recommend_for(['3', '5'], ratings := [5, 1], n := 5)"),
    ("sql", "films", "FROM why_recommended('2', (SELECT min(item_id) FROM recommendations WHERE user_id = '2'))"),
    ("sql", "films", "FROM search_items('film 12')"),
    ("sql", "films", "FROM items_like('film 12', n := 3)"),
    ("sql", "films", "FROM people_like('2', n := 3)"),
    ("sql", "films", "FROM shared_items('2', '5') ORDER BY item_id"),
    ("sql", "films", "FROM shared_users('12', '15') ORDER BY user_id"),
    ("sql", "films", "FROM user_similarity('2', '5')"),
    ("sql", "films", "FROM item_similarity('12', '15')"),
]
PUBLIC_COLUMNS_QUERY = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_catalog = current_database() AND table_schema = 'main'
"""


def register_proxy(request_mock, base_url, server):
    """Make `request_mock` (a `responses.RequestsMock`) forward requests for `base_url` to a loopback `server`."""

    def send_request(request):
        with closing(http.client.HTTPConnection(urlsplit(server.url).netloc)) as connection:
            connection.request("GET", request.path_url, headers=request.headers)
            response = connection.getresponse()
            return response.status, dict(response.headers), response.read()

    request_mock.add_callback("GET", re.compile(f"{re.escape(base_url)}/.*"), send_request)
