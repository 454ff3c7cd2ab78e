"""The lists that a model has to beat."""

from dataclasses import replace

from scipy.sparse import csr_array

from pipelines.kernels.sparse import replace_values, select_entries
from pipelines.models.baselines import PopularTrainer, TrendingTrainer
from pipelines.models.blend.features import count_occasions
from pipelines.models.model import Model
from pipelines.models.training import Training

FREQUENCY_WEIGHT = 1e-3  # orders the items whose dates are missing or too old to count


def fit_baselines(training: Training) -> dict[str, Model]:
    """Return `popular`; `trending` if there are real dates; and `buy_again` if repeats are allowed."""
    models = {model.name: model for model in (PopularTrainer().fit(training), TrendingTrainer().fit(training))}
    if training.config.repeats:
        fallback = models.get("trending", models["popular"])
        models["buy_again"] = replace(fallback, name="buy_again", repeat_weights=score_own_items(training))
    return models


def score_own_items(training: Training) -> csr_array:
    """Score each user's liked items by frequency and recency: the number of occasions, each decayed by its age."""
    data = training.data
    counts = count_occasions(data, training.period)
    weights = counts.get("long_count", 0) + FREQUENCY_WEIGHT * counts["count"]
    return select_entries(replace_values(data.matrix, weights), data.is_liked)
