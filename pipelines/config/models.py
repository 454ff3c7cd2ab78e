"""The values of the `model` key. `pipelines.models.registry` defines all but `auto`."""

MODEL_NAMES = ("auto", "blend", "sequence", "ease", "damped_knn", "tags", "item_knn", "user_knn", "trending", "popular")
