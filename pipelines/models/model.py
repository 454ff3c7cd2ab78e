"""A fitted model: the tables that every score is a sum over."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.sparse import CsrArrays

# How a history is weighed: by distance from neutral, by value in a weighted average, or by three recency profiles.
Weighting = Literal["centered", "average", "profiles"]


class Fallback(NamedTuple):
    """The list for a user without history. It fills short lists, and its order breaks ties."""

    name: str
    scores: np.ndarray  # by item
    order: np.ndarray  # all items, best first


class PrivateWeights(NamedTuple):
    """Rows of item weights that apply to one user each: one per private item, sorted by user and item."""

    user_keys: np.ndarray
    item_keys: np.ndarray
    table: CsrArrays


@dataclass(frozen=True)
class Model:
    """score(user, j) = priors[j] + the sum over the user's items i and the profiles of history weight * weight(i, j).

    The scoring macros in sql/public compute the same scores from the same tables.
    """

    name: str
    item_weights: CsrArrays  # a sorted weight table; row: the item that a user has; column: the item scored
    fallback: Fallback
    weighting: Weighting = "centered"
    priors: np.ndarray | None = None  # by item; they apply to users who like something
    private_weights: PrivateWeights | None = None
    repeat_weights: csr_array | None = None  # users by items: what having an item adds to its own score
    user_weights: csr_array | None = None  # if given, known users are scored from their neighbours instead
    repeats: bool = False  # whether a liked item may be recommended again
    max_per_reason: int = 0  # 0 for no limit

    @property
    def item_model(self) -> str:
        """The name of the model behind `item_weights`, which serves newcomers."""
        return self.name if self.user_weights is None else "item_knn"
