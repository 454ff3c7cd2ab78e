"""Finds items and users from the text that a person types."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from connectors.ids import normalize_id
from pipelines.common.sql import Connection, execute_script
from pipelines.services.errors import AmbiguousItemError, InvalidArgumentError, NotFoundError
from pipelines.services.results import ItemMatch
from pipelines.warehouse.item_names import split_search_prefix

ID_PREFIX = "id:"
MAX_SEARCH_LENGTH = 10_000
MAIN_TITLE_LEVEL = 4  # a lower match_level in sql/schema/titles.sql is a whole title, and a higher one is partial
ITEM_WITH_RATING = re.compile(r"(.+)=\s*([-+]?\d*[.,]?\d+)\s*", re.DOTALL)
USER_PREFIX = re.compile(r"^user\s+", re.IGNORECASE)  # the dashboard labels the user 5 as "User 5"
SELECT_USER = "SELECT user_id FROM internal.users WHERE user_id = ?"


class _Candidate(NamedTuple):
    item_id: str
    title: str
    user_count: int
    is_id_match: bool
    match_level: int | None

    @property
    def is_whole_title(self) -> bool:
        return self.match_level is not None and self.match_level < MAIN_TITLE_LEVEL


def format_id_search(item_id: str) -> str:
    """Return the search text that matches only `item_id`, so that an unknown id is never taken for a title."""
    return f"{ID_PREFIX}{item_id}"


def search_items(connection: Connection, text: str, limit: int) -> list[ItemMatch]:
    """Return up to `limit` visible items that have `text` as id or link, or its words in their title, best first."""
    return _to_matches(_fetch_candidates(connection, "queries/search_items", text, limit))


def resolve_item(connection: Connection, text: str) -> ItemMatch:
    """Return the one item that `text` names by id, link or title. A private item cannot be named.

    Raises:
        NotFoundError: No item matches.
        AmbiguousItemError: Several items match equally well.
    """
    if not text.strip():
        raise InvalidArgumentError("An item is blank. Give an id, a link or a title.")
    item_id = text.removeprefix(ID_PREFIX)
    if item_id != text and (item := find_items_by_id(connection, [item_id]).get(item_id)):
        return item  # a far cheaper query, for callers that already have the id
    matches = _to_matches(_select_best(_fetch_candidates(connection, "queries/resolve_item", text), text))
    if not matches:
        raise NotFoundError(f"No item has the id, link or title {text}. Try fewer words of its title.")
    if len(matches) > 1:
        raise AmbiguousItemError(text, matches)
    return matches[0]


def resolve_rated_item(connection: Connection, text: str) -> tuple[ItemMatch, float | None]:
    """Resolve `ITEM` or `ITEM=RATING`. A link or a title may also end in `=2`, so the whole text is tried first."""
    if rated := ITEM_WITH_RATING.fullmatch(text):
        # Titles are matched without punctuation, so `Heat=2` would otherwise name `Heat 2`.
        candidates = _fetch_candidates(connection, "queries/resolve_item", text)
        if not any(item.is_id_match or (item.is_whole_title and "=" in item.title) for item in candidates):
            return resolve_item(connection, rated[1]), float(rated[2].replace(",", "."))
    return resolve_item(connection, text), None


def find_items_by_id(connection: Connection, item_ids: Collection[str]) -> dict[str, ItemMatch]:
    """Map each of `item_ids` to its item, leaving out unknown and private ones."""
    rows = execute_script(connection, "queries/items_by_id", item_ids=list(map(normalize_id, item_ids))).fetchall()
    items = {item_id: ItemMatch(item_id, title, user_count, True, title) for item_id, title, user_count in rows}
    return {item_id: item for item_id in item_ids if (item := items.get(normalize_id(item_id)))}


def _fetch_candidates(connection: Connection, script: str, text: str, limit: int | None = None) -> list[_Candidate]:
    if len(text) > MAX_SEARCH_LENGTH:
        raise InvalidArgumentError(f"A search text has at most {MAX_SEARCH_LENGTH:,} characters.")
    title, candidate_ids = split_search_prefix(text)
    rows = execute_script(connection, script, title=title, candidate_ids=candidate_ids, n=limit).fetchall()
    return [_Candidate(*row) for row in rows]


def _select_best(candidates: list[_Candidate], text: str) -> list[_Candidate]:
    """Return the `candidates` that `text` could reasonably mean, in their given order."""
    id_matches = [item for item in candidates if item.is_id_match]
    # Ids are case-sensitive and titles are not, so `a1` must not also name the untitled item `A1`.
    if id_matches and ("://" in text or any(item.is_whole_title for item in id_matches)):
        return id_matches
    best_level = min((item.match_level for item in candidates if item.match_level), default=0)
    if best_level > MAIN_TITLE_LEVEL:
        return id_matches or candidates
    # A main title competes only if it is more popular: `alien` is not Alien: Resurrection.
    best_count = max((item.user_count for item in candidates if item.match_level == best_level), default=0)
    return [
        item
        for item in candidates
        if item.is_id_match
        or item.match_level == best_level
        or (item.match_level == MAIN_TITLE_LEVEL and item.user_count > best_count)
    ]


def _to_matches(candidates: list[_Candidate]) -> list[ItemMatch]:
    title_counts = Counter(item.title for item in candidates)
    matches = []
    for item in candidates:
        needs_id = title_counts[item.title] > 1 or (item.match_level is None and item.title != item.item_id)
        label = f"{item.title} (id {item.item_id})" if needs_id else item.title
        matches.append(ItemMatch(*item[:3], is_exact=item.is_id_match or item.is_whole_title, label=label))
    return matches


def find_user(connection: Connection, text: str) -> str | None:
    """Return the user whose id is `text`, or else the only one whose id differs from it just in case."""
    user_id = normalize_id(text)
    rows = (
        connection.execute(SELECT_USER, [user_id]).fetchall()
        or execute_script(connection, "queries/find_users", user_id=user_id).fetchall()
    )
    return rows[0][0] if len(rows) == 1 else None


def resolve_user(connection: Connection, text: str) -> str:
    """Return `find_user`'s result, or raise NotFoundError."""
    user_id = find_user(connection, text)
    if user_id is None:
        raise NotFoundError(f"There is no user {text}. The `users` view lists them.")
    return user_id


def search_users(connection: Connection, text: str, limit: int) -> list[str]:
    """Return up to `limit` user ids that contain `text`, shortest first."""
    for search_text in dict.fromkeys([text.strip(), USER_PREFIX.sub("", text.strip())]):
        if rows := execute_script(connection, "queries/search_users", text=search_text, n=limit).fetchall():
            return [user_id for (user_id,) in rows]
    return []
