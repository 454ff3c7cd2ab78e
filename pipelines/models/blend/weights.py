"""The blend's weights by name, and their defaults.

With a history weight h per profile, and an item's features f:

    score(user, j) = prior(j) + boost(j) * (Σ h(user, i) * pair weight * component(i, j) + Σ repeat weight * feature)
    boost(j) = exp(Σ boost weight * f(j))        prior(j) = exp(prior.intercept + Σ prior weight * f(j))

A pair weight is `COMPONENT.PROFILE`, plus `COMPONENT.PROFILE.rare` times a factor that falls with j's popularity.
"""

from collections.abc import Mapping

import numpy as np

from pipelines.data.objective import Task
from pipelines.models.history import PROFILES

Weights = Mapping[str, float]  # a missing weight is 0
RARITY_EXPONENT = 0.3

# Rounded from the weights that are learned on public data, with none negative.
UNORDERED_DEFAULTS = {"ease": 1.0, "walk": 0.2, "tags": 0.35, "titles": 0.15}
ORDERED_DEFAULTS = {  # by profile
    "ease": (1.0, 0.5, 0),
    "walk": (0.2, 0.2, 0.1),
    "sequence": (0, 0.4, 0.15),
    "forward": (0, 0.03, 0.1),
    "backward": (0, 0, 0.03),
    "tags": (0.2, 0.15, 0.05),
    "titles": (0.08, 0.06, 0.02),
}
COMMON_DEFAULTS = {
    "boost.popularity": -0.1,
    "boost.approval": 0.3,
    "repeat.constant": 0.1,
    "repeat.value": 0.1,
    "repeat.long_count": 0.5,
}
TREND_DEFAULTS = {
    "boost.popularity": -0.6,
    "boost.approval": 0.7,
    "boost.unused": -1.0,
    "boost.short_trend": 0.1,
    "boost.medium_trend": 0.55,
    "prior.intercept": -4.0,
    "prior.short_trend": 0.65,
    "prior.medium_trend": 0.3,
    "prior.approval": 0.7,
}


def get_default_weights(task: Task) -> dict[str, float]:
    """Return the weights for data too small to learn from, which learned weights are also regularised towards."""
    by_profile = ORDERED_DEFAULTS if task.uses_order else {name: (value,) for name, value in UNORDERED_DEFAULTS.items()}
    pairs = {
        f"{component}.{profile}": float(value)
        for component, values in by_profile.items()
        for profile, value in zip(PROFILES, values, strict=False)
    }
    return pairs | COMMON_DEFAULTS | (TREND_DEFAULTS if task.objective == "future" else {})


def combine_features(weights: Weights, prefix: str, features: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the sum of each feature times the weight `prefix.NAME`."""
    return np.sum([weights.get(f"{prefix}.{name}", 0.0) * values for name, values in features.items()], axis=0)


def compute_rarity(item_features: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.exp(-RARITY_EXPONENT * item_features["popularity"])
