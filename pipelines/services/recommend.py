"""Recommendations for known users and for new ones, and their explanations."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from duckdb import DuckDBPyRelation

from pipelines.common.sql import Connection, execute_script
from pipelines.config.dataset import DatasetConfig
from pipelines.services.errors import InvalidArgumentError, NotFoundError
from pipelines.services.results import ItemMatch, QueryResult, materialize_script, validate_row_count
from pipelines.services.search import find_items_by_id, find_user, resolve_rated_item
from pipelines.warehouse.dismissals import DismissalLog, apply_pending_changes
from pipelines.warehouse.filters import find_filter_error

UNKNOWN_USER_NOTE = "{user} is not a known user, so these are the popular or trending items."


@dataclass
class ListOptions:
    """The length of a list (the dataset's `top_n` by default), and the tags and filters that all must hold."""

    n: int | None = None
    tags: Sequence[str] = ()
    filters: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.n is not None:
            validate_row_count(self.n)
        self.tags = [unicodedata.normalize("NFC", tag.strip()) for tag in self.tags if tag.strip()]
        self.filters = list(self.filters)

    @property
    def is_restricted(self) -> bool:
        return bool(self.tags or self.filters)


class Recommendation(NamedTuple):
    rank: int
    item_id: str
    title: str
    score: float
    model: str
    because: str | None
    predicted_rating: float | None


class Contribution(NamedTuple):
    """A row of the `why_recommended` macro."""

    kind: str
    id: str | None
    because: str | None
    contribution: float
    score: float


def recommend_to_user(
    connection: Connection, dataset: DatasetConfig, user: str, options: ListOptions
) -> QueryResult[Recommendation]:
    """Return the list of `user`, with pending dismissals applied. An unknown user gets the popular items."""
    known_id = find_user(connection, user)
    user_id = user if known_id is None else known_id
    changes = DismissalLog(dataset).read_changes([user_id])
    if not changes and not options.is_restricted:
        stored = materialize_script(connection, "queries/stored_recommendations", user_id=user_id, n=options.n)
        if len(stored) >= (options.n or 1):
            return QueryResult(stored, Recommendation)
    with apply_pending_changes(connection, [user_id], changes):
        relation = _query_list(connection, "queries/scored_recommendations", options, user_id=user_id)
    if not len(relation):
        return QueryResult(relation, Recommendation, [_explain_empty_list(connection, options)])
    notes = [UNKNOWN_USER_NOTE.format(user=user)] if known_id is None else []
    return QueryResult(relation, Recommendation, notes)


def recommend_for_items(
    connection: Connection, ratings: Mapping[str, float | None], options: ListOptions
) -> QueryResult[Recommendation]:
    """Return the list of a new user. `ratings` maps exact item ids to a rating, or to None for a like."""
    items = find_items_by_id(connection, ratings)
    if unknown_ids := [item_id for item_id in ratings if item_id not in items]:
        raise NotFoundError(f"No item has the id {', '.join(unknown_ids)}.")
    return _recommend_for_matches(connection, [(items[key], rating) for key, rating in ratings.items()], options)


def recommend_for_names(
    connection: Connection, names: Sequence[str], options: ListOptions
) -> QueryResult[Recommendation]:
    """Return the list of a new user. Each of `names` is an id, link or title, optionally followed by `=RATING`."""
    return _recommend_for_matches(connection, [resolve_rated_item(connection, name) for name in names], options)


def _recommend_for_matches(
    connection: Connection, rated_items: Sequence[tuple[ItemMatch, float | None]], options: ListOptions
) -> QueryResult[Recommendation]:
    """Return the list of a new user, or raise InvalidArgumentError for a rating outside the dataset's scale."""
    ratings = {item.item_id: rating for item, rating in rated_items}
    _validate_ratings(connection, [rating for rating in ratings.values() if rating is not None])
    relation = _query_list(
        connection, "queries/newcomer_recommendations", options, item_ids=list(ratings), ratings=list(ratings.values())
    )
    notes = [] if len(relation) else [_explain_empty_list(connection, options)]
    return QueryResult(relation, Recommendation, notes, [item for item, _ in rated_items])


def explain_recommendation(
    connection: Connection, dataset: DatasetConfig, user: str, item_id: str
) -> QueryResult[Contribution]:
    """Return the terms that sum to the score of `item_id` for `user`; none if it cannot be recommended to them."""
    user_id = find_user(connection, user) or user
    with apply_pending_changes(connection, [user_id], DismissalLog(dataset).read_changes([user_id])):
        relation = materialize_script(connection, "queries/contributions", user_id=user_id, item_id=item_id)
    return QueryResult(relation, Contribution)


def validate_filters(connection: Connection, filters: Sequence[str]) -> None:
    """Raise InvalidArgumentError if one of `filters` is malformed or does not fit the dataset's attributes."""
    if message := find_filter_error(connection, filters):
        raise InvalidArgumentError(message)


def read_top_n(connection: Connection) -> int:
    """Return the length of the stored lists."""
    [(top_n,)] = connection.table("internal.model").project("top_n").fetchall()
    return top_n


def can_rank_in_memory(connection: Connection) -> bool:
    """Return false for a file migrated from format 1, whose model only the macros can score until its next run."""
    return connection.table("internal.model").project("weighting").fetchall() != [("format_1",)]


def _query_list(connection: Connection, script: str, options: ListOptions, **values: object) -> DuckDBPyRelation:
    validate_filters(connection, options.filters)
    tags, filters = options.tags or None, options.filters or None
    return materialize_script(connection, script, n=options.n, tags=tags, filters=filters, **values)


def _validate_ratings(connection: Connection, ratings: Sequence[float]) -> None:
    if not ratings:
        return
    [(kind, lowest, highest)] = connection.table("internal.scale").project("kind, lowest, highest").fetchall()
    if kind == "counts" or highest is None:  # a dataset with no ratings has no bounds
        lowest, highest = 0, math.inf
    lowest = min(lowest, 0)
    for rating in ratings:
        if not (math.isfinite(rating) and lowest <= rating <= highest):
            raise InvalidArgumentError(f"{rating:g} is outside this dataset's {kind}, {lowest:g} to {highest:g}.")


def _explain_empty_list(connection: Connection, options: ListOptions) -> str:
    summary = execute_script(connection, "queries/candidate_summary", tags=options.tags)
    [(visible_count, available_count, item_count, unknown_tags)] = summary.fetchall()
    if not visible_count:
        return "Every item is private or hidden." if item_count else "The dataset has no items."
    if not available_count:
        return "No item passes the dataset's item_filters."
    if unknown_tags:
        return f"No item has the tag {' or '.join(unknown_tags)}. The `top_tags` view lists the tags."
    if not options.is_restricted:
        if available_count == item_count and len(connection.table("internal.users")) == 1:
            return "The dataset has one user, who already has every item. Add other people with `tastebud add`."
        others = " The other items are private, hidden or unavailable." if available_count < item_count else ""
        return f"The user already has, or has dismissed, every item that can be recommended.{others}"
    conditions = " and ".join([*(f"tag {tag}" for tag in options.tags), *options.filters])
    if len(_query_list(connection, "queries/newcomer_recommendations", options, item_ids=[], ratings=[])):
        return f"The user already has, or has dismissed, every available item with {conditions}."
    return f"There is no available item with {conditions}."
