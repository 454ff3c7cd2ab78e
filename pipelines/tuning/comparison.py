"""Fits every model on the same rows, and measures each on the same held-out ones."""

from datetime import timedelta

import numpy as np
from tqdm import tqdm

from connectors.errors import TastebudError
from pipelines.config.models import MODEL_NAMES
from pipelines.data.dates import compute_time_quantile, convert_to_datetime, find_period
from pipelines.data.interactions import Interactions
from pipelines.data.objective import CUTOFF_QUANTILE
from pipelines.data.timeline import has_order
from pipelines.evaluation import metrics
from pipelines.evaluation.measurements import Measurement, Trial, describe_held_out, measure_accuracies
from pipelines.evaluation.splits import Split, split_at_date, split_histories
from pipelines.models.model import Model
from pipelines.models.ratings import fit_rating_predictor
from pipelines.models.recommender import recommend_to_users
from pipelines.models.training import Training
from pipelines.tuning.baselines import fit_baselines
from pipelines.tuning.selection import select_model

MAX_HELD_OUT = 10  # items per user, and a third of a history at most
MIN_DATE_USERS = 20  # with fewer users on both sides of the cutoff, the default split is not by date
RATING_MODEL = "predicted_rating"


def compare_models(
    whole: Training, published_model: str | None, split_name: str | None = None, horizon: timedelta | None = None
) -> list[Measurement]:
    """Return the measurements of all models. Nothing that a run has learned is used, since it saw the held-out rows.

    Raises:
        TastebudError: The split holds out nothing to measure on.
    """
    split_name, split = choose_split(whole.corpus.data, split_name, horizon, whole.config.repeats)
    training, user_keys = Training(split.train, whole.config, whole.executor), split.get_user_keys()
    cutoff_at = None if split.cutoff is None else convert_to_datetime(split.cutoff)
    held_out = describe_held_out(split_name, len(user_keys), cutoff_at)
    trial = Trial(split_name, held_out, len(user_keys), cutoff_at, published_model)
    data, baselines, accuracies, others = split.train, fit_baselines(training), {}, []
    has_content = any(
        vectorizer.document_counts.max(initial=0) > 1 for vectorizer in training.content.vectorizers.values()
    )
    names = [name for name in MODEL_NAMES if name not in ("trending", "popular") and (name != "tags" or has_content)]
    previous: Model | None = None
    for name in tqdm([*names, *baselines], "Evaluating", unit="model", leave=False, disable=None):
        if name == "blend" and previous and previous.name == name:  # what auto chose
            model = previous
        else:
            model = previous = baselines.get(name) or select_model(name, training).model
        lists = recommend_to_users(model, data, training.executor, metrics.LIST_LENGTH, user_keys).ranking
        accuracies[name] = metrics.compute_accuracy(lists, split.relevant[user_keys])
        novelty = metrics.estimate_novelty(lists, data.item_user_counts, data.matrix.shape[0])
        others.append(trial.build_measurement(name, "coverage", metrics.estimate_coverage(lists, data.matrix.shape[1])))
        others.append(trial.build_measurement(name, "novelty", novelty))
    if predictor := fit_rating_predictor(training):
        rmse = metrics.estimate_rmse(predictor.predict(data.matrix, split.held_out.matrix), split.held_out.matrix)
        others.append(trial.build_measurement(RATING_MODEL, "rmse", rmse))
    order = [*accuracies, RATING_MODEL]
    return sorted([*measure_accuracies(accuracies, trial), *others], key=lambda row: order.index(row.model))


def choose_split(data: Interactions, name: str | None, horizon: timedelta | None, repeats: bool) -> tuple[str, Split]:
    """Return the split `name`. The default is by date where dates are real, else `latest` if ordered, else `random`."""
    if horizon and name not in (None, "date"):
        raise TastebudError(f"A horizon applies only to the date split, not to {name}.")
    if name == "date" or horizon:
        name, split = "date", create_date_split(data, horizon, repeats)
    elif (
        not name
        and find_period(data)
        and len((split := create_date_split(data, None, repeats)).get_user_keys()) >= MIN_DATE_USERS
    ):
        name = "date"
    else:
        name, counts = (
            name or ("latest" if has_order(data) else "random"),
            np.minimum(data.history_lengths // 3, MAX_HELD_OUT),
        )
        split = split_histories(data, counts, np.full(len(counts), name == "random"), repeats)
    if not split.relevant.nnz:
        needs = {
            "date": "users with rows on both sides of the cutoff",
            "latest": "users with three items or more, at different times",
            "random": "users with three items or more",
        }
        raise TastebudError(f"The {name} split holds out no liked item to measure on. It needs {needs[name]}.")
    return name, split


def create_date_split(data: Interactions, horizon: timedelta | None, repeats: bool) -> Split:
    """Hold out the last `horizon` of the data, by default the latest fifth of its rows."""
    period = find_period(data)
    if period is None:
        raise TastebudError("The date split needs real dates for most users. Use the latest or the random split.")
    if horizon is None:
        return split_at_date(data, compute_time_quantile(data.times, CUTOFF_QUANTILE, period.end), period.end, repeats)
    cutoff = period.end - horizon // timedelta(microseconds=1)
    if cutoff < period.start:
        day_count = timedelta(microseconds=period.end - period.start) / timedelta(days=1)
        raise TastebudError(f"The horizon leaves nothing to train on: the data covers {day_count:,.1f} days.")
    return split_at_date(data, cutoff, period.end, repeats)
