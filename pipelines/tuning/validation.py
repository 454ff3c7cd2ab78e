"""Learns the blend's weights on held-out rows of the objective's kind, and measures them against the baselines."""

from typing import NamedTuple

import numpy as np

from pipelines.data.dates import compute_time_quantile, convert_to_datetime
from pipelines.data.interactions import Interactions
from pipelines.data.objective import CUTOFF_QUANTILE, Task
from pipelines.evaluation.measurements import Accuracy, Trial, describe_held_out
from pipelines.evaluation.metrics import LIST_LENGTH, compute_accuracy
from pipelines.evaluation.splits import Split, split_at_date, split_histories
from pipelines.models.blend.components import Components
from pipelines.models.blend.trainer import Blend
from pipelines.models.blend.weights import get_default_weights
from pipelines.models.model import Model
from pipelines.models.recommender import recommend_to_users
from pipelines.models.training import Training
from pipelines.tuning.baselines import fit_baselines
from pipelines.tuning.examples import build_examples, list_feature_names
from pipelines.tuning.optimizer import Optimizer

MIN_USERS, MAX_USERS = 50, 6_000
MAX_HISTORY_ENTRIES = 600_000  # of the validation users, unless that leaves fewer than MIN_SAMPLED_USERS
MIN_SAMPLED_USERS = 2_000
MAX_HELD_OUT = {"next": 5, "mixed": 5, "any": 10}  # items per user, and a fifth of a history at most
MAX_REFIT_ENTRIES = 3_000_000  # components that serve only for validation are fitted on a sample of this size
SECOND_CUTOFF_QUANTILE, MAX_SECOND_CUTOFF_ENTRIES = 0.9, 1_000_000
MAX_UNUSED_SHARE = 0.015  # if no more rows than this are held out, the components are not fitted again
MIN_HELD_OUT_ROWS = 10_000  # fewer users are validated to stay within that share, if it is at least this many rows


class Validation(NamedTuple):
    weights: dict[str, float]
    accuracies: dict[str, Accuracy]  # of "blend" and the baselines, on users whose rows the weights did not see
    trial: Trial
    components: Components | None  # if they can serve for the whole corpus


def validate_blend(training: Training, task: Task) -> Validation | None:
    """Return None if too few users have enough rows."""
    corpus = training.corpus.data
    splits = create_splits(training, task)
    if len(splits[0].get_user_keys()) < MIN_USERS:
        return None
    trainings = [Training(split.train, training.config, training.executor) for split in splits]
    blends = [Blend(part, task, Components(part, task)) for part in trainings]
    components, names = list_feature_names(blends)
    folds = [assign_folds(split) for split in splits]
    by_split = [
        build_examples(blend, split.relevant, users, components, names)
        for blend, split, users in zip(blends, splits, folds, strict=True)
    ]
    first, second = ([block for examples in by_split for block in examples[fold]] for fold in range(2))
    if not first + second or not names.linear:
        return None
    optimizer = Optimizer(first + second, names, get_default_weights(task), training.executor)
    indices = range(len(first) + len(second))
    vectors = [optimizer.fit(part, optimizer.initial) for part in (indices[: len(first)], indices[len(first) :])]
    weights = optimizer.convert_to_weights(optimizer.fit(indices, np.mean(vectors, axis=0), round_count=1))

    # Each fold is measured with the weights that were learned on the other.
    split, user_keys, parts = splits[0], np.concatenate(folds[0]), []
    for users, vector in zip(folds[0], reversed(vectors), strict=True):
        model = blends[0].build_model("blend", optimizer.convert_to_weights(vector))
        parts.append(measure_model(model, trainings[0], split, users))
    accuracies: dict[str, Accuracy] = {
        "blend": {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    }
    for name, model in fit_baselines(trainings[0]).items():
        accuracies[name] = measure_model(model, trainings[0], split, user_keys)

    cutoff_at = None if split.cutoff is None else convert_to_datetime(split.cutoff)
    kind = {"next": "latest", "any": "random"}.get(task.objective, task.objective)
    trial = Trial("validation", describe_held_out(kind, len(user_keys), cutoff_at), len(user_keys), cutoff_at)
    is_whole = split.cutoff is None and is_nearly_whole(split.train.matrix.nnz, corpus)
    return Validation(weights, accuracies, trial, blends[0].components if is_whole else None)


def measure_model(model: Model, training: Training, split: Split, user_keys: np.ndarray) -> Accuracy:
    lists = recommend_to_users(model, training.data, training.executor, LIST_LENGTH, user_keys).ranking
    return compute_accuracy(lists, split.relevant[user_keys])


def is_nearly_whole(entry_count: int, corpus: Interactions) -> bool:
    return entry_count >= (1 - MAX_UNUSED_SHARE) * corpus.matrix.nnz


def create_splits(training: Training, task: Task) -> list[Split]:
    """Return the splits to learn from. The first is also the one to measure on."""
    corpus, period, repeats = training.corpus.data, training.period, training.config.repeats
    if task.objective == "future" and period:
        data = corpus.sample_users(MAX_REFIT_ENTRIES)
        quantiles = [CUTOFF_QUANTILE, SECOND_CUTOFF_QUANTILE][: 1 + (corpus.matrix.nnz <= MAX_SECOND_CUTOFF_ENTRIES)]
        return [
            split_at_date(data, compute_time_quantile(corpus.times, quantile, period.end), period.end, repeats)
            for quantile in quantiles
        ]
    lengths = corpus.history_lengths
    users = sample_user_keys(corpus, np.flatnonzero(lengths > 1))
    counts, is_random = np.zeros(len(lengths), int), np.full(len(lengths), task.objective == "any")
    counts[users] = np.clip(lengths[users] // 5, 1, MAX_HELD_OUT[task.objective])
    spare_count = MAX_UNUSED_SHARE * corpus.matrix.nnz
    if spare_count >= MIN_HELD_OUT_ROWS:
        shuffled = shuffle_user_keys(corpus, users)
        counts[shuffled[np.cumsum(counts[shuffled]) > spare_count]] = 0
    is_random |= (task.objective == "mixed") & (corpus.draw_by_user(seed=3) < 0.5)
    return [split_histories(corpus, counts, is_random, repeats, divides_ties=True)]


def sample_user_keys(data: Interactions, user_keys: np.ndarray) -> np.ndarray:
    """Return a random sample of as many of `user_keys` as the limits allow, sorted."""
    shuffled = shuffle_user_keys(data, user_keys)[:MAX_USERS]
    count = np.searchsorted(np.cumsum(data.history_lengths[shuffled]), MAX_HISTORY_ENTRIES)
    return np.sort(shuffled[: max(count, MIN_SAMPLED_USERS)])


def shuffle_user_keys(data: Interactions, user_keys: np.ndarray) -> np.ndarray:
    return user_keys[np.argsort(data.draw_by_user(seed=1)[user_keys], kind="stable")]


def assign_folds(split: Split) -> list[np.ndarray]:
    """Return two folds of the users to learn from. A user is in the same fold in every split."""
    users = sample_user_keys(split.train, split.get_user_keys())
    is_first = split.train.draw_by_user(seed=2)[users] < 0.5
    return [users[is_first], users[~is_first]]
