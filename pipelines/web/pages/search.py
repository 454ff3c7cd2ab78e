"""Resolves what a search box or an address names, through the command's search.

A search box submits `search=TEXT&field=NAME`, where NAME is the parameter that is to hold the id. Its text is ranked
by title first, whereas `item=300` in an address is an id first.
"""

from typing import NamedTuple

from pipelines.services.errors import NotFoundError
from pipelines.services.search import find_user, format_id_search, search_items, search_users
from pipelines.web.pages.address import Address
from pipelines.web.pages.context import OtherMatches, PageContext, Row
from pipelines.web.rendering import format_user

MAX_MATCH_COUNT = 10
SEARCH_FIELDS = ("user", "item", "like", "a", "b")


class Match(NamedTuple):
    """`exact_text` is the search text that finds this match alone."""

    id: str
    label: str
    exact_text: str


def find_matches(page: PageContext, field: str, text: str) -> list[Match]:
    """Return the best matches of `text`, among users or items according to the parameter `field`."""
    if field == "user" or (field in ("a", "b") and page.address.get_value("kind") != "items"):
        user_ids = search_users(page.connection, text, MAX_MATCH_COUNT)
        return [Match(user_id, format_user(user_id), user_id) for user_id in user_ids]
    items = search_items(page.connection, text, MAX_MATCH_COUNT)
    return [Match(item.item_id, item.label, format_id_search(item.item_id)) for item in items]


def submit_search(page: PageContext, field: str, text: str) -> Address | None:
    """Return the address that has the best match of `text` in `field`. If there is none, add a notice instead."""
    matches = find_matches(page, field, text)
    if not matches:
        page.notices.append(f"Nothing matches {text}. Try fewer words or letters.")
        return None
    address = _select_match(page.address, field, matches[0])
    is_ambiguous = len(matches) > 1 and text not in (matches[0].exact_text, format_user(matches[0].exact_text))
    return address.set_values(field=field, matched=text) if is_ambiguous else address


def add_other_matches(page: PageContext, field: str, text: str) -> None:
    """Offer the matches that `submit_search` did not choose."""
    matches = find_matches(page, field, text)
    if matches:
        _add_match_links(page, field, text, matches, replaced_value=matches[0].id)


def resolve_user_field(page: PageContext, field: str) -> str:
    """Return the id of the user in the parameter `field`, or of the first user if it is absent."""
    text = page.address.get_value(field)
    if text is None:
        first_users = page.fetch_rows("first_users", n=1)
        if not first_users:
            raise NotFoundError("This dataset has no users. Add a source with `tastebud add`, then `tastebud run`.")
        return first_users[0]["user_id"]
    user_id = find_user(page.connection, text)
    if user_id is None:
        _add_match_links(page, field, text, find_matches(page, field, text), replaced_value=text)
        raise NotFoundError(f"There is no user {text}. Search for part of an id.")
    return user_id


def resolve_item_field(page: PageContext, field: str) -> Row:
    """Return the item in the parameter `field`, or the most popular item if it is absent."""
    text = page.address.get_value(field)
    if text is None:
        if not page.overview.popular_items:
            raise NotFoundError("This dataset has no public items. Add other people's with `tastebud add`.")
        return page.overview.popular_items[0]
    item = find_named_items(page, field, [text]).get(text)
    if item is None:
        raise NotFoundError(f"No item has the id or title {text}. Search for a few words of its title.")
    return item


def find_named_items(page: PageContext, field: str, texts: list[str]) -> dict[str, Row]:
    """Map each of `texts` to the visible item that has it as its id, or else matches it best, if there is one."""
    items = page.fetch_items(texts)
    for text in texts:
        if text not in items and (matches := find_matches(page, field, text)):
            items[text] = page.fetch_items([matches[0].id])[matches[0].id]
            _add_match_links(page, field, text, matches[1:], replaced_value=text)
    return {text: items[text] for text in texts if text in items}


def _add_match_links(page: PageContext, field: str, text: str, matches: list[Match], replaced_value: str) -> None:
    address = page.address.remove_value(field, replaced_value)
    links = [(match.label, _select_match(address, field, match)) for match in matches if match.id != replaced_value]
    if links:
        page.other_matches.append(OtherMatches(text, links))


def _select_match(address: Address, field: str, match: Match) -> Address:
    if field == "like":
        return address.add_value(field, match.id)
    return address.set_values(**{field: match.id}, why=None, terms=None)
