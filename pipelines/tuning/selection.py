"""Fits a model by name: resolves `auto`, and learns or reuses the weights of a tuned blend."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from pipelines.data.objective import Task
from pipelines.evaluation.measurements import Measurement, measure_accuracies
from pipelines.evaluation.metrics import NDCG, estimate_lift
from pipelines.models.blend.components import Components
from pipelines.models.blend.trainer import Blend, BlendTrainer
from pipelines.models.model import Model
from pipelines.models.registry import TRAINERS
from pipelines.models.training import Training
from pipelines.tuning.validation import Validation, validate_blend

MAX_CHANGE = 0.2  # the relative change in size, or the share of newer rows, up to which learned weights are reused


class SelectionState(BaseModel):
    """What validation found, and on what data. It is stored with the model for the next run."""

    traits: str
    sizes: list[int]
    latest_time: int | None
    model: str
    weights: dict[str, float]
    summary: str


class Selection(NamedTuple):
    model: Model
    state: SelectionState | None = None
    notes: tuple[str, ...] = ()
    measurements: tuple[Measurement, ...] = ()


def select_model(name: str, training: Training, previous: SelectionState | None = None) -> Selection:
    """Fit the model `name`, with the weights of `previous` if the data has changed little since they were learned."""
    if name == "auto" and training.config.is_average:
        note = 'auto uses item_knn, because aggregate = "average" applies only to nearest neighbours.'
        return Selection(TRAINERS["item_knn"].fit(training), notes=(note,))
    trainer = TRAINERS["blend" if name == "auto" else name]
    if not isinstance(trainer, BlendTrainer) or not trainer.is_tuned:
        return Selection(trainer.fit(training))

    task = trainer.choose_task(training)
    notes = explain_objective(trainer.objective or training.config.objective, task)
    state, validation, measurements = describe_data(name, training, task), None, []
    if previous and is_reusable(previous, state, training):
        state = previous
        notes.append(f"{name} keeps the weights that an earlier run learned. {state.summary}")
    elif validation := validate_blend(training, task):
        chosen = choose_model(validation) if name == "auto" else "blend"
        accuracies = {name if key == "blend" == chosen else key: value for key, value in validation.accuracies.items()}
        trial = validation.trial._replace(published_model=name if chosen == "blend" else chosen)
        measurements = measure_accuracies(accuracies, trial)
        summary = str(measurements[0].summary)
        if chosen != "blend":
            summary += f" auto therefore publishes {chosen}."
        state = state.model_copy(update={"model": chosen, "weights": validation.weights, "summary": summary})
        notes.append(summary)
    else:
        notes.append(f"{name} uses default weights, because too few users have enough items to learn and test others.")
        return Selection(trainer.fit(training), notes=tuple(notes))

    if state.model != "blend":
        return Selection(TRAINERS[state.model].fit(training), state, tuple(notes), tuple(measurements))
    components = (validation and validation.components) or Components(training, task)
    model = Blend(training, task, components).build_model(trainer.name, state.weights)
    return Selection(model, state, tuple(notes), tuple(measurements))


def choose_model(validation: Validation) -> str:
    """Return `blend`, unless it is significantly worse than `popular` or `trending`; then the better of those."""
    ndcgs = {name: accuracy[NDCG] for name, accuracy in validation.accuracies.items() if name in TRAINERS}
    lifts = [estimate_lift(ndcgs["blend"], values) for values in ndcgs.values()]
    is_beaten = any(lift and lift.high is not None and lift.high < 0 for lift in lifts)
    return max(ndcgs, key=lambda name: ndcgs[name].mean()) if is_beaten else "blend"


def explain_objective(requested: str | None, task: Task) -> list[str]:
    if requested in (None, task.objective):
        return []
    needs = "real dates for most users" if requested == "future" else "times that order most users' items"
    return [f'The objective "{requested}" needs {needs}, which this data lacks, so the default objective is used.']


def describe_data(name: str, training: Training, task: Task) -> SelectionState:
    """Return a state with nothing learned yet."""
    data = training.corpus.data
    has_content = [vectorizer.vectors.nnz > 0 for vectorizer in training.content.vectorizers.values()]
    scale = (data.neutral, data.highest) if data.kind == "ratings" else None
    return SelectionState(
        traits=repr((name, *task, scale, has_content, training.config.repeats, training.config.max_per_reason)),
        sizes=[*data.matrix.shape, data.matrix.nnz],
        latest_time=training.period and training.period.end,
        model="blend",
        weights={},
        summary="",
    )


def is_reusable(previous: SelectionState, current: SelectionState, training: Training) -> bool:
    """Return whether the data is of the same kind, about the same size, and mostly from before `previous`."""
    return bool(
        previous.traits == current.traits
        and np.allclose(current.sizes, previous.sizes, rtol=MAX_CHANGE)
        and (previous.latest_time is None or np.mean(training.corpus.data.times > previous.latest_time) <= MAX_CHANGE)
    )
