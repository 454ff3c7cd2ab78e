"""Synthetic bookmarks of well-known manuals: one user's browser export, and two feeds of a community."""

import json
from pathlib import Path

from pipelines.demo.users import sample_users

EXAMPLE_USER = "me"
PAGES = {
    "python": {
        "The Python Tutorial": "docs.python.org/3/tutorial/", "PEP 8": "peps.python.org/pep-0008/",
        "pytest": "docs.pytest.org/", "Python Packaging User Guide": "packaging.python.org/",
        "Requests": "requests.readthedocs.io/", "mypy": "mypy.readthedocs.io/", "NumPy": "numpy.org/doc/",
        "Django": "docs.djangoproject.com/", "Flask": "flask.palletsprojects.com/",
        "Ruff": "docs.astral.sh/ruff/",
    },
    "databases": {
        "DuckDB": "duckdb.org/docs/", "SQLite": "sqlite.org/docs.html", "Redis": "redis.io/docs/",
        "PostgreSQL": "www.postgresql.org/docs/", "Use The Index, Luke": "use-the-index-luke.com/",
        "Modern SQL": "modern-sql.com/", "Jepsen": "jepsen.io/", "Apache Arrow": "arrow.apache.org/docs/",
        "Apache Parquet": "parquet.apache.org/docs/", "ClickHouse": "clickhouse.com/docs",
    },
    "web": {
        "MDN Web Docs": "developer.mozilla.org/", "HTML Standard": "html.spec.whatwg.org/",
        "Can I use": "caniuse.com/", "CSS-Tricks": "css-tricks.com/", "React": "react.dev/",
        "TypeScript": "www.typescriptlang.org/docs/", "Vite": "vite.dev/", "Svelte": "svelte.dev/",
        "The Modern JavaScript Tutorial": "javascript.info/", "A List Apart": "alistapart.com/",
    },
}  # fmt: skip
EXAMPLE_USER_PAGES = ("The Python Tutorial", "pytest", "Requests", "PEP 8")
URLS = {title: f"https://{address}" for pages in PAGES.values() for title, address in pages.items()}
TAGS = {title: tag for tag, pages in PAGES.items() for title in pages}


def write_sample(directory: Path) -> list[dict[str, str]]:
    users = sample_users({tag: list(pages) for tag, pages in PAGES.items()}, user_count=60, seed=3)
    bookmarks = [(user.name, title) for user in users for title in user.genre_items + user.other_items]
    documents = {
        f"{EXAMPLE_USER}.html": _format_browser_export(),
        "pinboard-feed.json": _format_json_feed(bookmarks[::2]),
        "linkhut-feed.xml": _format_atom_feed(bookmarks[1::2]),
    }
    for name, text in documents.items():
        (directory / name).write_text(text, encoding="utf-8")
    return [{"type": "bookmarks", "path": name} for name in documents]


def _format_browser_export() -> str:
    entries = "".join(f'<DT><A HREF="{URLS[title]}">{title}</A>\n' for title in EXAMPLE_USER_PAGES)
    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{entries}</DL>\n"


def _format_json_feed(bookmarks: list[tuple[str, str]]) -> str:
    posts = [{"a": user, "u": URLS[title], "d": title, "t": [TAGS[title]]} for user, title in bookmarks]
    return json.dumps(posts, indent=1)


def _format_atom_feed(bookmarks: list[tuple[str, str]]) -> str:
    entries = "".join(
        f'<entry><title>{title}</title><link href="{URLS[title]}"/><author><name>{user}</name></author>'
        f'<category term="{TAGS[title]}"/></entry>\n'
        for user, title in bookmarks
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom">\n{entries}</feed>\n'
