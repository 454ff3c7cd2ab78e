"""The `Dataset` class: the services, with Python values as arguments and Arrow tables as results."""

from os import PathLike
from pathlib import Path

import pyarrow as pa

from connectors.errors import TastebudError
from connectors.settings import expand_home
from pipelines.api.arguments import (
    Id,
    Ids,
    Texts,
    convert_id,
    convert_ids,
    convert_item_id,
    convert_ratings,
    convert_row_count,
    create_list_options,
)
from pipelines.common.records import RunRecord
from pipelines.config.loading import CONFIG_NAME, load_config
from pipelines.services import batch, dismiss, neighbours, recommend, search
from pipelines.services.query import QueryParameters, open_connection, run_query
from pipelines.services.results import validate_row_count
from pipelines.services.status import Status, get_status

SEARCH_RESULT = pa.schema(
    {"item_id": pa.string(), "title": pa.string(), "user_count": pa.int32(), "is_exact": pa.bool_()}
)


class Dataset:
    """A dataset of a tastebud project. Get one from `open_dataset` or `fit_dataset`.

    Each method opens the latest published file and closes it before returning, so an instance holds no lock and can
    be shared by threads. Ids may be strings or integers, and are returned as strings. Failures raise `TastebudError`:
    `NotFoundError` for an unknown id, and `InvalidArgumentError` for an invalid argument.
    """

    def __init__(self, name: str, config_path: Path) -> None:
        self.name = name
        self.config_path = config_path.absolute()
        self._config = load_config(self.config_path).get_dataset(name)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, path={str(self.path)!r})"

    @property
    def path(self) -> Path:
        """The published DuckDB file."""
        return self._config.file

    def recommend_items(
        self, user_ids: Ids, n: int | None = None, *, tags: Texts | None = None, filters: Texts | None = None
    ) -> pa.Table:
        """Return recommendations for one user or many. An unknown user gets the popular items.

        Args:
            user_ids: An id, or a list or column of ids.
            n: The number of rows per user; the dataset's `top_n` by default.
            tags: Tags that every item must have.
            filters: Conditions on item attributes that every item must pass, such as `"year>=1990"`.

        Returns:
            The columns of the `recommendations` table, in the order of `user_ids` and then by rank.
        """
        ids, options = convert_ids(user_ids, "user_ids"), create_list_options(n, tags, filters)
        with open_connection(self._config) as connection:
            return batch.recommend_to_users(connection, self._config, ids, options)

    def recommend_for_items(
        self,
        item_ids: Ids,
        ratings: object = None,
        *,
        n: int | None = None,
        tags: Texts | None = None,
        filters: Texts | None = None,
    ) -> pa.Table:
        """Return recommendations for a new user who likes `item_ids`, or gives them the parallel `ratings`.

        The other arguments and the columns are those of `recommend_items`, without `user_id`.
        """
        ids, options = convert_ids(item_ids, "item_ids"), create_list_options(n, tags, filters)
        rating_by_id = dict(zip(ids, convert_ratings(ratings, len(ids)), strict=True))
        with open_connection(self._config) as connection:
            return recommend.recommend_for_items(connection, rating_by_id, options).relation.to_arrow_table()

    def find_similar_items(self, item_id: Id, n: int = 20) -> pa.Table:
        """Return the item's `n` nearest neighbours: rank, other_item_id, title, similarity, overlap and score."""
        with open_connection(self._config) as connection:
            result = neighbours.find_similar_items(connection, convert_item_id(item_id), convert_row_count(n))
            return result.relation.to_arrow_table()

    def find_similar_users(self, user_id: Id, n: int = 20) -> pa.Table:
        """Return the user's `n` nearest neighbours: rank, other_user_id, similarity, overlap and score."""
        with open_connection(self._config) as connection:
            result = neighbours.find_similar_users(connection, convert_id(user_id, "user_id"), convert_row_count(n))
            return result.relation.to_arrow_table()

    def find_bought_together(self, item_id: Id, n: int = 20) -> pa.Table:
        """Return `n` items that share baskets with the item: rank, other_item_id, title, baskets and lift."""
        with open_connection(self._config) as connection:
            result = neighbours.find_bought_together(connection, convert_item_id(item_id), convert_row_count(n))
            return result.relation.to_arrow_table()

    def search_items(self, text: str, n: int = 20) -> pa.Table:
        """Return the best `n` matches of a title, link or id: item_id, title, user_count and is_exact."""
        validate_row_count(n := convert_row_count(n))
        with open_connection(self._config) as connection:
            matches = search.search_items(connection, str(text), n)
        return pa.Table.from_pylist([match._asdict() for match in matches], SEARCH_RESULT)

    def explain_recommendation(self, user_id: Id, item_id: Id) -> pa.Table:
        """Return the contributions that sum to the item's score for the user, largest first.

        The columns are those of the `why_recommended` macro. There are no rows if the item cannot be recommended to
        the user, for example because they already have it.
        """
        user = convert_id(user_id, "user_id")
        with open_connection(self._config) as connection:
            item = search.resolve_item(connection, convert_item_id(item_id))
            result = recommend.explain_recommendation(connection, self._config, user, item.item_id)
            return result.relation.to_arrow_table()

    def dismiss_item(self, user_id: Id, item_id: Id, *, undo: bool = False) -> None:
        """Stop recommending the item to the user, with immediate effect; or with `undo`, allow it again."""
        with open_connection(self._config) as connection:
            dismiss.dismiss_item(
                connection, self._config, convert_id(user_id, "user_id"), convert_item_id(item_id), undo
            )

    def evaluate_models(self, split: str | None = None, horizon: str | None = None) -> pa.Table:
        """Compare the models on held-out data, as `tastebud evaluate` does, and store the result in `evaluations`.

        Args:
            split: `"date"`, `"latest"` or `"random"`; by default the one that suits the dataset.
            horizon: For the date split, the length of the held-out period, such as `"30d"`.

        Returns:
            One row per model and metric: model, metric, value, low, high and split.
        """
        from pipelines.services.evaluate import evaluate_models  # imports Numba

        measurements = evaluate_models(self._config, split, horizon)
        return pa.Table.from_pylist([measurement._asdict() for measurement in measurements])

    def run_pipeline(self, *, accept_shrink: bool = False) -> RunRecord:
        """Reload the config, then ingest, compute and publish in this process, as `tastebud run` does.

        Args:
            accept_shrink: Publish even if a source has lost more than `max_shrink` of its rows.

        Returns:
            The run's row of the `runs` table. Its status is `"partial"` if a source or an export failed.

        Raises:
            TastebudError: The run failed. The published file is unchanged.
        """
        from pipelines.workflow.check import RunOptions
        from pipelines.workflow.run import execute_run

        self._config = load_config(self.config_path).get_dataset(self.name)
        record = execute_run(self._config, RunOptions(accept_shrink=accept_shrink))
        if record.status == "failed":
            raise TastebudError(record.error)
        return record

    def get_status(self) -> Status:
        """Return the fields of `tastebud status --format json` as attributes."""
        return get_status(self._config, self.config_path)

    def run_query(self, query: str, parameters: QueryParameters | None = None) -> pa.Table:
        """Return the rows of a read-only SQL `query`, with `parameters` bound to its `?` or `$name` placeholders."""
        with open_connection(self._config) as connection:
            return run_query(connection, query, parameters).to_arrow_table()


def open_dataset(name: str, config: str | PathLike[str] = CONFIG_NAME) -> Dataset:
    """Return the dataset `name` of the config file `config`, or raise TastebudError if either is missing or invalid."""
    return Dataset(name, expand_home(str(config)))
