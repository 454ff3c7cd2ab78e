"""Matches the ids, links and titles that users type to items."""

import re
from collections.abc import Sequence

from connectors.ids import normalize_id
from pipelines.common.sql import Connection, execute_script

LINK_WITHOUT_SCHEME = re.compile(r"[\w.-]+\.[a-z]{2,}(/\S*)?")


def list_candidate_ids(text: str) -> list[str]:
    """Return `text` as an id and, if it is a link, each form in which an item's id or link may hold it."""
    text = normalize_id(text)
    links = [f"https://{text}", f"http://{text}"] if LINK_WITHOUT_SCHEME.fullmatch(text) else [text]
    if "://" not in links[0]:
        return [text]
    from connectors.keys import normalize_url  # slow to import, and only links need it

    urls = [url for link in links if (url := normalize_url(link))]
    return list(dict.fromkeys([text, *urls, *(url.removesuffix("/") + "/" for url in urls)]))


def split_search_prefix(text: str) -> tuple[str | None, list[str]]:
    """Return the title to search for in `text`, and the ids or links. An `id:` or `title:` prefix leaves one out."""
    prefix, _, rest = (part.strip() for part in text.partition(":"))
    if rest and prefix == "id":
        return None, list_candidate_ids(rest)
    if rest and prefix == "title":
        return rest, []
    return text.strip() or None, list_candidate_ids(text)


def match_item_names(connection: Connection, names: Sequence[str]) -> dict[str, list[int]]:
    """Map each of `names` to the keys of the items with that id or link, or failing that with that whole title.

    `connection` must be writable, with `internal.items` filled: matching a title builds the search index.
    """
    parsed = {name: split_search_prefix(name) for name in names}
    all_ids = [candidate for _, candidates in parsed.values() for candidate in candidates]
    keys_by_id = dict(execute_script(connection, "queries/items_by_id_or_link", candidate_ids=all_ids).fetchall())
    item_keys = {
        name: sorted({key for candidate in candidates for key in keys_by_id.get(candidate, [])})
        for name, (_, candidates) in parsed.items()
    }
    titles = {name: title for name, (title, _) in parsed.items() if title and not item_keys[name]}
    if titles:
        execute_script(connection, "public/0_search_index")
        matches = execute_script(connection, "queries/items_by_title", titles=list(titles.values())).fetchall()
        keys_by_title = dict(matches)
        item_keys |= {name: keys_by_title.get(title, []) for name, title in titles.items()}
    return item_keys
