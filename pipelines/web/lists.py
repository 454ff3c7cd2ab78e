"""Recommendations for the API and the pages.

A list comes from memory once that is loaded. The services compute it until then, and whenever the outcome needs a
message: an error, or the reason for an empty list.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import duckdb

from pipelines.services.recommend import (
    UNKNOWN_USER_NOTE,
    ListOptions,
    Recommendation,
    recommend_for_items,
    recommend_to_user,
)
from pipelines.services.search import find_user
from pipelines.web.ranker import load_ranker
from pipelines.web.snapshot import Snapshot
from pipelines.web.stored_lists import StoredLists


class RankedList(NamedTuple):
    rows: list[Recommendation]
    notes: Sequence[str] = ()


def find_stored_list(snapshot: Snapshot, user_id: str, options: ListOptions) -> list[Recommendation] | None:
    """Return the rows that `recommend_for_user` would, if that takes no query; otherwise None."""
    stored_lists = snapshot.find_cached(StoredLists)
    if stored_lists is None or options.is_restricted or snapshot.dismissal_log.read_changes([user_id]):
        return None
    return stored_lists.find_list(user_id, options.n)


def recommend_for_user(snapshot: Snapshot, user: str, options: ListOptions) -> RankedList:
    """Return the list of `user`, with pending dismissals applied. An unknown user gets the popular items."""
    if rows := find_stored_list(snapshot, user, options):
        return RankedList(rows)
    ranker = snapshot.find_cached(load_ranker)
    with snapshot.open_cursor() as cursor:
        if ranker:
            with suppress(duckdb.InvalidInputException):  # an invalid filter
                user_id = user if ranker.is_known_user(user) else find_user(cursor, user)
                if user_id is None:
                    if rows := ranker.rank_for_likes(cursor, [], options):
                        return RankedList(rows, [UNKNOWN_USER_NOTE.format(user=user)])
                elif ranker.can_rank_users:
                    changes = snapshot.dismissal_log.read_changes([user_id])
                    if rows := ranker.rank_for_user(cursor, user_id, changes, options):
                        return RankedList(rows)
        result = recommend_to_user(cursor, snapshot.dataset, user, options)
        return RankedList(result.fetch_rows(), result.notes)


def recommend_for_likes(snapshot: Snapshot, item_ids: Sequence[str], options: ListOptions) -> RankedList:
    """Return the list of a newcomer, or raise NotFoundError if one of `item_ids` is unknown or private."""
    ranker = snapshot.find_cached(load_ranker)
    with snapshot.open_cursor() as cursor:
        if ranker and all(map(ranker.is_known_item, item_ids)):
            with suppress(duckdb.InvalidInputException):  # an invalid filter
                if rows := ranker.rank_for_likes(cursor, item_ids, options):
                    return RankedList(rows)
        result = recommend_for_items(cursor, dict.fromkeys(item_ids), options)
        return RankedList(result.fetch_rows(), result.notes)
