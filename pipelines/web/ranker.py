"""Ranks one list at a time with the published model in memory, where the scoring macros take far longer to plan.

It uses the `Recommender` that produced the stored lists, so it holds no scoring logic of its own.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from pipelines.common.sql import Connection, execute_script, query_relation
from pipelines.data.interactions import NO_TIME
from pipelines.kernels.scoring import NO_REASON
from pipelines.models.history import Histories
from pipelines.services.published_model import read_histories, read_published_model
from pipelines.services.recommend import ListOptions, Recommendation, can_rank_in_memory, read_top_n
from pipelines.warehouse.dismissals import DismissalChange
from pipelines.web.item_masks import ItemMasks


class Ranker:
    """Threads can share it, each with its own `connection` to the same file."""

    def __init__(self, connection: Connection) -> None:
        self._model, self._scale, self._recommender = read_published_model(connection, may_read_interactions=False)
        self._top_n = read_top_n(connection)
        items = query_relation(connection, "queries/web/ranker_items").to_arrow_table()
        self._item_ids, self._titles = items["item_id"].to_pylist(), items["title"].to_pylist()
        self._item_keys = {item_id: key for key, item_id in enumerate(self._item_ids)}
        self._is_private = items["is_private"].to_numpy()
        self._masks = ItemMasks(connection, items["is_candidate"].to_numpy())
        self._user_keys = dict(connection.table("internal.users").project("user_id, user_key").fetchall())
        self._dismissed_ids = dict(connection.table("dismissals").aggregate("user_id, list(item_id)").fetchall())
        self.rank_for_likes(connection, [], ListOptions())  # loads the kernels before a request needs them

    @property
    def can_rank_users(self) -> bool:
        """False for `user_knn`, which would need every interaction in memory."""
        return self._model.user_weights is None

    def is_known_user(self, user_id: str) -> bool:
        return user_id in self._user_keys

    def is_known_item(self, item_id: str) -> bool:
        return item_id in self._item_keys and not self._is_private[self._item_keys[item_id]]

    def rank_for_likes(
        self, connection: Connection, item_ids: Collection[str], options: ListOptions
    ) -> list[Recommendation]:
        """Return the list of a newcomer who likes `item_ids`, all of which pass `is_known_item`."""
        keys = sorted({self._item_keys[item_id] for item_id in item_ids})
        value = np.log1p(1) if self._scale.kind == "counts" else self._scale.highest
        histories = Histories(self._build_row(keys, np.full(len(keys), value)), np.full(len(keys), NO_TIME))
        return self._rank_items(connection, histories, options, self._model.item_model, {})

    def rank_for_user(
        self, connection: Connection, user_id: str, changes: Sequence[DismissalChange], options: ListOptions
    ) -> list[Recommendation]:
        """Return the list of the known user `user_id`, whose unpublished dismissals and undos are `changes`."""
        user_key = self._user_keys[user_id]
        dismissed_ids = {*self._dismissed_ids.get(user_id, []), *(change.item_id for change in changes)}
        dismissed_ids -= {change.item_id for change in changes if change.dismissed_at is None}
        dismissed_keys = sorted(self._item_keys[item_id] for item_id in dismissed_ids if item_id in self._item_keys)
        dismissed = self._build_row(dismissed_keys, np.ones(len(dismissed_keys), bool))
        histories = read_histories(connection, np.array([user_key]), dismissed)
        own_titles = {}
        if self._is_private[histories.matrix.indices].any():
            labels = execute_script(connection, "queries/web/ranker_labels", user_key=user_key)
            own_titles = dict(labels.fetchall())
        return self._rank_items(connection, histories, options, self._model.name, own_titles)

    def _rank_items(
        self, connection: Connection, histories: Histories, options: ListOptions, model: str, own_titles: dict[int, str]
    ) -> list[Recommendation]:
        is_included = self._masks.select_items(connection, options)
        n = max(min(options.n or self._top_n, len(is_included)), 1)
        ranking, ratings = self._recommender.recommend_items(histories, n, is_included)
        entries = zip(ranking.indices.tolist(), ranking.scores.tolist(), ranking.payload.tolist(), strict=True)
        return [
            Recommendation(
                rank=index + 1,
                item_id=self._item_ids[key],
                title=self._titles[key],
                score=score,
                model=self._model.fallback.name if reason < NO_REASON else model,
                because=own_titles.get(reason, self._titles[reason]) if reason >= 0 else None,
                predicted_rating=None if ratings is None else float(ratings[index]),
            )
            for index, (key, score, reason) in enumerate(entries)
        ]

    def _build_row(self, keys: Sequence[int], values: np.ndarray) -> csr_array:
        indices, indptr = np.array(keys, np.int32), np.array([0, len(keys)], np.int32)
        return csr_array((values, indices, indptr), shape=(1, len(self._item_ids)))


def load_ranker(connection: Connection) -> Ranker | None:
    """Return None if only the macros can score the model."""
    return Ranker(connection) if can_rank_in_memory(connection) else None
