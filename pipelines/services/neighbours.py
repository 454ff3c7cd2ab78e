"""Reads the stored neighbours of an item or a user."""

from typing import NamedTuple

from pipelines.common.sql import Connection
from pipelines.services.results import QueryResult, materialize_script, validate_row_count
from pipelines.services.search import resolve_item, resolve_user


class SimilarItem(NamedTuple):
    rank: int
    other_item_id: str
    title: str
    similarity: float
    overlap: int
    score: float


class SimilarUser(NamedTuple):
    rank: int
    other_user_id: str
    similarity: float
    overlap: int
    score: float


class BasketItem(NamedTuple):
    rank: int
    other_item_id: str
    title: str
    baskets: int
    lift: float


def find_similar_items(connection: Connection, item: str, n: int) -> QueryResult[SimilarItem]:
    """Return the `n` nearest neighbours of `item`, an id, link or title."""
    validate_row_count(n)
    match = resolve_item(connection, item)
    relation = materialize_script(connection, "queries/similar_items", item_id=match.item_id, n=n)
    reason = "No neighbours are stored: the item is hidden, or no available item shares min_overlap users with it."
    return QueryResult(relation, SimilarItem, [] if len(relation) else [reason], [match])


def find_similar_users(connection: Connection, user: str, n: int) -> QueryResult[SimilarUser]:
    """Return the `n` nearest neighbours of `user`, or raise NotFoundError if there is no such user."""
    validate_row_count(n)
    relation = materialize_script(connection, "queries/similar_users", user_id=resolve_user(connection, user), n=n)
    reason = "No neighbours are stored: similar_users is 0, or no other user shares min_overlap public items."
    return QueryResult(relation, SimilarUser, [] if len(relation) else [reason])


def has_baskets(connection: Connection) -> bool:
    return bool(connection.table("internal.baskets").limit(1).fetchall())


def find_bought_together(connection: Connection, item: str, n: int) -> QueryResult[BasketItem]:
    """Return the `n` items that are most associated in baskets with `item`, an id, link or title."""
    validate_row_count(n)
    match = resolve_item(connection, item)
    relation = materialize_script(connection, "queries/bought_together", item_id=match.item_id, n=n)
    if len(relation):
        notes = []
    elif has_baskets(connection):
        notes = ["No available item shares enough baskets with this one."]
    else:
        notes = ["The dataset has no baskets. Set `basket` on a table or sql source to its column of order ids."]
    return QueryResult(relation, BasketItem, notes, [match])
