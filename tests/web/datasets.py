"""The datasets that the web tests share. Each function adds one to `project`'s config."""

import json
from datetime import UTC, datetime
from random import Random

from pipelines.demo import critics, movies

MARKUP = '<img src=/x onerror="document.title=1"> **b** & {{ 7 }} </a></title><script>'
LONG_TITLE = "Harry Potter and the Extraordinarily Long Subtitle That Distinguishes It: Part {} (2011)"
SEARCH_TITLES = {
    "1": "2001: A Space Odyssey (1968)",
    "2": "300 (2007)",
    "3": "E.T. the Extra-Terrestrial (1982)",
    "4": "Lord of the Rings, The (1978)",
    "5": "Lord of the Rings: The Two Towers, The (2002)",
    "6": "Emma (1996)",
    "7": "Emma (1996)",
    "8": "Łódź (1999)",
    "300": "Quiz Show (1994)",
    "2001": "Lethal Weapon 2 (1989)",
}


def add_demo_datasets(project):
    project.update_config(*movies.write_sample(project.directory), dataset="movies", model="item_knn")
    project.update_config(*critics.write_sample(project.directory), dataset="critics", model="item_knn")


def add_shop(project):
    """Counts with baskets, attributes, long titles and titles that are hard to search for; from March to May 2024."""
    titles = SEARCH_TITLES | {f"hp{part}": LONG_TITLE.format(part) for part in range(20)}
    items = [
        (item_id, title, f"first|second|third|{'even' if index % 2 == 0 else 'odd'}", index)
        for index, (item_id, title) in enumerate(titles.items())
    ]
    project.write_rows(items, "products.csv", header=("item", "title", "tags", "price"))
    random, other_ids = Random(0), sorted(titles.keys() - {"6", "hp0"})  # those two are always bought together
    rows = [
        (user, item_id, random.choice([1, 2]), datetime(2024, 3 + user % 3, 1, tzinfo=UTC).isoformat(), f"order{user}")
        for user in range(1, 41)
        for item_id in random.sample(other_ids, 10) + (["6", "hp0"] if user % 2 == 0 else [])
    ]
    rows += [
        (user, f"hp{index}", count, "2024-04-01T00:00:00+00:00", f"bulk{user}{index}")
        for user in ("wholesale1", "wholesale2")
        for index, count in enumerate([180, 900, 2_100])
    ]
    source = project.write_rows(rows, "orders.csv", header=("user", "item", "count", "timestamp", "order_id"))
    project.update_config(source | {"items": "products.csv", "basket": "order_id"}, dataset="shop", model="item_knn")


def add_markup(project):
    items = [(MARKUP, MARKUP, "javascript:alert(1)", MARKUP), ("b", "Plain", "https://example.org/?a=1&b=2", "")]
    project.write_rows(items, "markup_items.csv", header=("item", "title", "url", "tags"))
    rows = [(MARKUP, MARKUP, 5), (MARKUP, "b", 4), ("x", "b", 5), ("y", MARKUP, 4), ("y", "b", 2)]
    source = project.write_rows(rows, "markup.csv") | {"items": "markup_items.csv"}
    project.update_config(source, dataset="markup", model="item_knn")


def add_links(project):
    """ann and bob both hold /diary privately. ann also holds /clinic privately, which bob and cat hold publicly."""
    pages_by_user = {
        "ann": {"open": "yes", "diary": "no", "clinic": "no"},
        "bob": {"open": "yes", "diary": "no", "clinic": "yes"},
        "cat": {"clinic": "yes", "news": "yes"},
    }
    sources = []
    for user, pages in pages_by_user.items():
        posts = [
            {
                "href": f"https://example.org/{name}",
                "description": f"{name.title()} page" if shared == "yes" else f"secret of {user}",
                "tags": "web" if shared == "yes" else f"secret-{user}",
                "shared": shared,
            }
            for name, shared in pages.items()
        ]
        (project.directory / f"{user}.json").write_text(json.dumps(posts))
        sources.append({"type": "bookmarks", "path": f"{user}.json", "user": user, "include_private": True})
    project.update_config(*sources, dataset="links", model="item_knn")
