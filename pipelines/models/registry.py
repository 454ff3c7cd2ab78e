"""The models by name. `auto` is not one of them: `pipelines.tuning.selection` resolves it to one."""

from pipelines.models.baselines import PopularTrainer, TrendingTrainer
from pipelines.models.blend.trainer import BlendTrainer
from pipelines.models.knn import ItemKnnTrainer, UserKnnTrainer
from pipelines.models.training import Trainer

TRAINERS: dict[str, Trainer] = {
    "blend": BlendTrainer("blend"),
    "sequence": BlendTrainer("sequence", objective="next"),
    "ease": BlendTrainer("ease", components=("ease",), objective="any", is_tuned=False),
    "damped_knn": BlendTrainer("damped_knn", components=("walk",), objective="any", is_tuned=False),
    "tags": BlendTrainer("tags", components=("tags", "titles"), objective="any", is_tuned=False),
    "item_knn": ItemKnnTrainer(),
    "user_knn": UserKnnTrainer(),
    "trending": TrendingTrainer(),
    "popular": PopularTrainer(),
}


def is_blend(name: str) -> bool:
    """Return whether the model `name` is a blend of components, as `auto` usually is."""
    return name == "auto" or isinstance(TRAINERS[name], BlendTrainer)
