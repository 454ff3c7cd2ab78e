"""Names the cause when a run has few personal recommendations."""

import numpy as np

from pipelines.config.dataset import DatasetConfig
from pipelines.data.interactions import Interactions
from pipelines.kernels.scoring import FILLED
from pipelines.kernels.top_k import Ranking
from pipelines.models.model import Model

MIN_SERVED_SHARE = 0.2  # of users; with fewer personal lists than this, the run explains why
MIN_USABLE_SHARE = 0.2  # of rows or items; a cause applies when it leaves fewer than this
NO_TREND = "trending is the popular list here, because most users have no real dates."
ADD_USERS = "Add other users: ListenBrainz listeners, friends' exports or a community's file (`tastebud add --help`)."


def explain_sparse_lists(dataset: DatasetConfig, data: Interactions, model: Model, ranking: Ranking) -> list[str]:
    """Return a note if few users have a row that is not a filler, and one if `trending` fell back to `popular`."""
    is_baseline = model.name == model.fallback.name
    is_served = np.zeros(len(ranking.lengths), bool)
    is_served[ranking.compute_row_indices()[(ranking.payload != FILLED) | is_baseline]] = True
    notes = [NO_TREND] if dataset.model == "trending" and model.name != "trending" else []
    if is_served.any() and is_served.mean() >= MIN_SERVED_SHARE:
        return notes
    if is_served.any():
        outcome = f"Only {is_served.sum():,} of {len(is_served):,} users have personal recommendations"
    else:
        outcome = (
            f"Only {model.fallback.name} items could be recommended" if len(ranking.indices) else "Nothing to recommend"
        )
    return [*notes, f"{outcome}: {find_cause(dataset, data)}"]


def find_cause(dataset: DatasetConfig, data: Interactions) -> str:
    """Return the first cause that applies, with its remedy."""
    entry_count, user_count, is_visible = data.matrix.nnz, data.matrix.shape[0], data.is_recommendable
    if not entry_count:
        return "no row has a rating or a positive count."
    if data.is_liked.mean() < MIN_USABLE_SHARE:
        return (
            f"{data.is_liked.sum():,} of {entry_count:,} values are above the neutral rating of {data.neutral:g}, "
            "so few items count as liked. Check the source's `scale`, or set `neutral_rating`."
        )
    if user_count > 1 and data.public.matrix.nnz < MIN_USABLE_SHARE * entry_count:
        return (
            f"{entry_count - data.public.matrix.nnz:,} of {entry_count:,} rows are private, and a private row is never "
            "used for another user. Add a friend's export with `--shared` if they agree to share it."
        )
    if data.is_available is not None and (data.is_available & is_visible).sum() < MIN_USABLE_SHARE * is_visible.sum():
        return (
            f"{(data.is_available & is_visible).sum():,} of {is_visible.sum():,} items pass item_filters "
            f"({', '.join(dataset.item_filters)})."
        )
    if data.is_hidden.mean() > 1 - MIN_USABLE_SHARE:
        return f"hidden_items names {data.is_hidden.sum():,} of {len(data.is_hidden):,} items."
    if dataset.model == "tags":
        return 'too few items share a tag or a title word, which is all that model = "tags" uses.'
    reason = "there is only one user" if user_count == 1 else "too few users share an item"
    return f"{reason}, so no overlap links what someone has to anything new. {ADD_USERS}"
