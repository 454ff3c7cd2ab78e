"""Converts ratings and counts to weights that mean the same on any scale."""

import numpy as np

from pipelines.data.interactions import Scale

RELEVANT_RATING = 0.5  # halfway from neutral to the highest rating: four stars of five


def normalize_ratings(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Return 1 for the highest rating, 0 for neutral, and no less than -1."""
    extent = scale.highest - scale.neutral if scale.highest > scale.neutral else 1
    return np.maximum((values - scale.neutral) / extent, -1)


def compute_preferences(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Return the weights of a history: from 0.5 to 1 for a like, from -0.5 to 0 for a dislike, and a count's value."""
    if scale.kind == "counts":
        return values - scale.neutral
    return (normalize_ratings(values, scale) + (values > scale.neutral)) / 2


def compute_training_weights(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Return non-negative weights. A disliked item counts too: it was chosen."""
    return np.maximum(values, 0) if scale.kind == "counts" else (normalize_ratings(values, scale) + 1) / 2


def mark_relevant(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Return which values are high enough that a model should have recommended the item."""
    return values > scale.neutral if scale.kind == "counts" else normalize_ratings(values, scale) >= RELEVANT_RATING
