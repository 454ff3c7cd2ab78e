"""The training examples for the blend's weights: each validation user's candidate items, features and labels."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Scale
from pipelines.evaluation.metrics import LIST_LENGTH, compute_ideal_gains, mark_hits
from pipelines.kernels.blending import gather_scores
from pipelines.kernels.products import build_queries
from pipelines.kernels.scoring import PROFILE_COUNT
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays, replace_values
from pipelines.kernels.top_k import Ranking
from pipelines.models.baselines import build_baseline
from pipelines.models.blend.trainer import Blend
from pipelines.models.blend.weights import compute_rarity
from pipelines.models.history import PROFILES, Histories, compute_history_weights
from pipelines.models.recommender import Recommender

FALLBACK_CANDIDATES, BLEND_CANDIDATES = 40, 120
BLOCK_USERS = 128


class FeatureNames(NamedTuple):
    linear: list[str]  # the names of pair and repeat weights
    item: list[str]


class Examples(NamedTuple):
    """A block of users. Each array is indexed by user and then by candidate."""

    linear_features: np.ndarray
    item_features: np.ndarray
    labels: np.ndarray  # what listing the candidate first would add to NDCG, damped for users with many relevant items
    is_valid: np.ndarray  # false where a user has too few candidates


class ExampleInputs(NamedTuple):
    recommenders: tuple[Recommender, Recommender]  # the fallback's, and the blend's with default weights
    tables: list[CsrArrays | None]
    profile_count: int
    item_features: np.ndarray
    rarity: np.ndarray
    is_included: np.ndarray
    scale: Scale


def list_feature_names(blends: list[Blend]) -> tuple[list[str], FeatureNames]:
    """Return the components that any of `blends` has, and the names of the features that all of them have."""
    components = list(dict.fromkeys(name for blend in blends for name in blend.components.tables))
    profiles = PROFILES if blends[0].task.uses_order else PROFILES[:1]
    pairs = [f"{name}.{profile}{suffix}" for suffix in ("", ".rare") for name in components for profile in profiles]
    repeats = [name for name in blends[0].repeat_features if all(name in blend.repeat_features for blend in blends)]
    items = [name for name in blends[0].item_features if all(name in blend.item_features for blend in blends)]
    # A split that ignores order holds out no repeat, so it cannot tell their weights.
    learns_repeats = blends[0].task.objective in ("future", "next") and blends[0].training.data.events is not None
    return components, FeatureNames(pairs + [f"repeat.{name}" for name in repeats if learns_repeats], items)


def build_examples(
    blend: Blend, relevant: csr_array, folds: list[np.ndarray], components: list[str], names: FeatureNames
) -> list[list[Examples]]:
    """Return the blocks of examples for each fold of user keys. `blend` must be fitted on a corpus."""
    training, tables = blend.training, blend.components.tables
    data, executor = training.data, training.executor
    models = build_baseline(training, blend.fallback), blend.build_model("blend")
    is_included = data.is_candidate
    if blend.has_trends:
        # The catalogue is today's: at the cutoff it held products that were launched later, which would look like hits.
        is_included = is_included & (data.item_user_counts > 0)
    inputs = ExampleInputs(
        (Recommender(models[0], data.scale), Recommender(models[1], data.scale)),
        [get_csr_arrays(tables[name]) if name in tables else None for name in components],
        PROFILE_COUNT if blend.task.uses_order else 1,
        np.column_stack([blend.item_features[name] for name in names.item]).astype(np.float32),
        compute_rarity(blend.item_features).astype(np.float32),
        is_included,
        data.scale,
    )
    prefixed = {f"repeat.{name}": values for name, values in blend.repeat_features.items()}
    repeats = [replace_values(data.matrix, prefixed[name]) for name in names.linear if name in prefixed]
    shared, examples = executor.broadcast(inputs), []
    for fold in folds:
        groups = [fold[start : start + BLOCK_USERS] for start in range(0, len(fold), BLOCK_USERS)]
        blocks = (
            (shared, Histories.from_users(data, users), relevant[users], [feature[users] for feature in repeats])
            for users in groups
        )
        built = executor.map(build_example_block, blocks, len(groups), "Validating")
        examples.append([block for block in built if len(block.labels)])
    return examples


def build_example_block(
    inputs: ExampleInputs, histories: Histories, relevant: csr_array, repeat_features: list[csr_array]
) -> Examples:
    """Return the examples of the users who have a relevant item among their candidates."""
    item_count, relevant_counts = len(inputs.is_included), np.diff(relevant.indptr)
    common = inputs.recommenders[0].rank_items(histories, FALLBACK_CANDIDATES, inputs.is_included, finds_reasons=False)
    others = histories._replace(excluded=common.to_csr(item_count))
    personal = inputs.recommenders[1].rank_items(others, BLEND_CANDIDATES, inputs.is_included, finds_reasons=False)
    lists = (common, FALLBACK_CANDIDATES), (personal, BLEND_CANDIDATES)
    candidates = np.hstack([pad_rows(ranking, ranking.indices + 1, width) for ranking, width in lists]) - 1
    is_hit = np.hstack([pad_rows(ranking, mark_hits(ranking, relevant), width) for ranking, width in lists])
    has_hit, is_valid, candidates = is_hit.any(axis=1), candidates >= 0, candidates.clip(0)

    weights = compute_history_weights(histories, inputs.scale, "profiles", inputs.profile_count)
    queries, sums = (
        build_queries(histories.matrix, histories.matrix, weights),
        np.zeros((item_count, PROFILE_COUNT), np.float32),
    )
    scores = np.zeros((len(inputs.tables), *candidates.shape, PROFILE_COUNT), np.float32)
    for table, out in zip(inputs.tables, scores, strict=True):
        if table is not None:
            gather_scores(queries, table, has_hit, candidates, sums, out)
    rows, candidates = np.flatnonzero(has_hit)[:, None], candidates[has_hit]
    pairs = scores[:, has_hit, :, : inputs.profile_count].transpose(1, 2, 0, 3)
    pairs = pairs.reshape(*candidates.shape, len(inputs.tables) * inputs.profile_count)
    repeats = [feature[rows, candidates].toarray()[..., None] for feature in repeat_features if len(rows)]
    linear = np.concatenate([pairs, pairs * inputs.rarity[candidates, None], *repeats], axis=2, dtype=np.float32)
    gains = compute_ideal_gains(relevant_counts) * np.sqrt(np.maximum(relevant_counts / LIST_LENGTH, 1))
    labels = (is_hit / gains[:, None]).astype(np.float32)
    return Examples(linear, inputs.item_features[candidates], labels[has_hit], is_valid[has_hit])


def pad_rows(ranking: Ranking, values: np.ndarray, width: int) -> np.ndarray:
    """Return `values`, which are by entry of `ranking`, as one row per list, padded with zeros."""
    padded = np.zeros((len(ranking.lengths), width), values.dtype)
    padded[np.arange(width) < ranking.lengths[:, None]] = values
    return padded
