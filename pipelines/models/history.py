"""Users' histories and the weight of each entry. `internal.weigh_histories` is the same computation in SQL."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Interactions, Scale
from pipelines.data.preferences import compute_preferences
from pipelines.data.timeline import build_timeline
from pipelines.kernels.scoring import PROFILE_COUNT
from pipelines.kernels.sparse import replace_values
from pipelines.models.model import Weighting

PROFILES = ("long_term", "recent", "latest")
MAX_RECENT_AGE = 30  # an entry with this many later ones counts only in the long-term profile
_AGES = np.arange(MAX_RECENT_AGE)
PROFILE_WEIGHTS = np.array([*zip(_AGES**0, (1 + _AGES / 6) ** -2, 0.4**_AGES, strict=True), (1, 0, 0)])  # by age


class Histories(NamedTuple):
    """The users to rank for, one per row."""

    matrix: csr_array  # as `Interactions.matrix`
    times: np.ndarray  # by entry
    user_keys: np.ndarray | None = None  # None for newcomers
    excluded: csr_array | None = None  # the items that each must not be recommended

    @classmethod
    def from_users(cls, data: Interactions, user_keys: np.ndarray) -> "Histories":
        times = replace_values(data.matrix, data.times)[user_keys].data
        return cls(
            data.matrix[user_keys], times, user_keys, None if data.excluded is None else data.excluded[user_keys]
        )

    def build_exclusions(self, scale: Scale, repeats: bool) -> csr_array:
        """Return the items to leave out: a known user's liked items are allowed if `repeats`."""
        is_left_out = self.matrix.data <= (scale.neutral if repeats and self.user_keys is not None else np.inf)
        exclusions = replace_values(self.matrix, is_left_out)
        if self.excluded is not None:
            return exclusions + replace_values(self.excluded, np.ones(self.excluded.nnz, bool))
        return exclusions if is_left_out.all() else exclusions + exclusions  # a sum drops the false entries


def compute_history_weights(
    histories: Histories, scale: Scale, weighting: Weighting, profile_count: int = PROFILE_COUNT
) -> np.ndarray:
    """Return an array of shape (entry_count, PROFILE_COUNT) with the weight of each entry in each profile.

    Under the weighting `profiles`, each profile has unit length in every history. Other weightings, and a
    `profile_count` of 1, fill only the first profile.
    """
    matrix, weights = histories.matrix, np.zeros((histories.matrix.nnz, PROFILE_COUNT))
    if weighting != "profiles":
        weights[:, 0] = matrix.data - (0 if weighting == "average" else scale.neutral)
        return weights
    preferences, lengths = compute_preferences(matrix.data, scale), np.diff(matrix.indptr)
    ages = build_timeline(matrix.indptr, histories.times).ages if profile_count > 1 else 0
    for profile in range(profile_count):
        values = PROFILE_WEIGHTS[:, profile].take(ages, mode="clip") * preferences
        norms = np.sqrt(np.add.reduceat(values * values, matrix.indptr[:-1][lengths > 0]))
        weights[:, profile] = values / np.repeat(np.where(norms > 0, norms, 1), lengths[lengths > 0])
    return weights
