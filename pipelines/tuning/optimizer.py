"""Fits the blend's weights by a softmax regression over each user's candidates, with Gauss-Newton steps.

A candidate's logit is `temperature * asinh(score)`. That is monotonic, so the published score stays a plain sum.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pipelines.kernels.executor import Executor
from pipelines.models.blend.weights import Weights
from pipelines.tuning.examples import Examples, FeatureNames

# On the standardised distance from the defaults. `boost.constant` sets the scale, so the linear weights are only a mix.
LINEAR_PENALTY, ITEM_PENALTY = 30.0, 5.0
ROUND_COUNT, MAX_STEPS = 3, 3  # each round weighs the labels anew by their current ranks
MIN_IMPROVEMENT = 2.0  # in log-likelihood
MAX_STEP_SIZE = 2.0
MIN_PRIOR_WEIGHT = 0.05  # the start of one that has no default; they are fitted as logarithms, to stay positive
RANK_SCALE = 10  # a label at this rank counts half, since only the top of a list matters
INITIAL_LOG_TEMPERATURE = 0.5


class Parameters(NamedTuple):
    linear: np.ndarray
    boost: np.ndarray
    log_prior: np.ndarray  # empty without trends, like the next
    prior_intercept: np.ndarray
    log_temperature: np.ndarray


class Derivatives(NamedTuple):
    loss: float
    gradient: np.ndarray
    hessian: np.ndarray


def compute_terms(examples: Examples, parameters: Parameters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each candidate's boost, boosted sum and prior."""
    shape = examples.labels.shape
    linear, items = (features.reshape(examples.labels.size, -1) for features in examples[:2])
    boosts = np.exp(items @ parameters.boost).reshape(shape)
    priors = np.zeros_like(boosts)
    if len(parameters.log_prior):
        priors = np.exp(items @ np.exp(parameters.log_prior) + parameters.prior_intercept).reshape(shape)
    return boosts, (linear @ parameters.linear).reshape(shape) * boosts, priors


@np.errstate(
    over="ignore", invalid="ignore", divide="ignore"
)  # a step that overflows has no finite loss, and is halved
def compute_block_derivatives(
    blocks: list[Examples], index: int, parameters: Parameters, anchor: Parameters
) -> Derivatives:
    """Return the loss of one block and its derivatives, with each label weighed by its rank under `anchor`."""
    examples = blocks[index]
    rows, columns = np.nonzero(examples.labels)
    anchor_scores = np.where(examples.is_valid, np.add(*compute_terms(examples, anchor)[1:]), -np.inf)
    ranks = (anchor_scores[rows] > anchor_scores[rows, columns, None]).sum(axis=1)
    labels = (2 * examples.labels[rows, columns] / (1 + ranks / RANK_SCALE)).astype(np.float32)

    boosts, sums, priors = compute_terms(examples, parameters)
    scores, temperature = sums + priors, np.exp(parameters.log_temperature)
    logits, slopes = temperature * np.arcsinh(scores), temperature / np.sqrt(1 + scores * scores)
    shifted = np.where(examples.is_valid, logits - logits.max(axis=1, keepdims=True), -np.inf)
    probabilities = np.exp(shifted)
    totals = probabilities.sum(axis=1, keepdims=True)
    probabilities /= totals
    loss = -labels @ (shifted[rows, columns] - np.log(totals[rows, 0]))

    parts = [
        examples.linear_features * (slopes * boosts)[..., None],
        examples.item_features * (slopes * sums)[..., None],
    ]
    if len(parameters.log_prior):
        prior_slopes = (slopes * priors)[..., None]
        parts += [examples.item_features * np.exp(parameters.log_prior) * prior_slopes, prior_slopes]
    jacobian = np.concatenate([*parts, logits[..., None]], axis=2)
    jacobian -= probabilities[:, None, :] @ jacobian
    gradient = -labels @ jacobian[rows, columns]
    jacobian *= np.sqrt(probabilities * np.bincount(rows, labels, len(totals)).astype(np.float32)[:, None])[..., None]
    flat = jacobian.reshape(-1, jacobian.shape[2])
    return Derivatives(float(loss), gradient.astype(float), (flat.T @ flat).astype(float))


class Optimizer:
    """Fits parameter vectors on subsets of `blocks`, starting from and regularised towards `defaults`."""

    def __init__(self, blocks: list[Examples], names: FeatureNames, defaults: Weights, executor: Executor) -> None:
        self._blocks, self._names, self._executor = executor.broadcast(blocks), names, executor
        prior_names = names.item if "prior.intercept" in defaults else []
        initial = Parameters(
            np.array([defaults.get(name, 0) for name in names.linear]),
            np.array([defaults.get(f"boost.{name}", 0) for name in names.item]),
            np.log([defaults.get(f"prior.{name}", MIN_PRIOR_WEIGHT) for name in prior_names]),
            np.array([defaults["prior.intercept"]] if prior_names else []),
            np.array([INITIAL_LOG_TEMPERATURE]),
        )
        self._boundaries = np.cumsum([len(part) for part in initial])[:-1]
        # The defaults are scaled so that the candidates' scores have a root mean square of 1.
        initial = self._split_vector(np.concatenate(initial))
        scale = (
            np.sqrt(np.mean([np.square(np.add(*compute_terms(block, initial)[1:])).mean() for block in blocks])) or 1
        )
        initial = initial._replace(
            linear=initial.linear / scale, prior_intercept=initial.prior_intercept - np.log(scale)
        )
        self.initial = np.concatenate(initial, dtype=float)
        self._unlearned = {
            name: value / float(scale) for name, value in defaults.items() if not name.startswith(("boost.", "prior."))
        }
        sizes = np.sqrt(
            np.mean([np.square(block.linear_features[:, ::4]).mean(axis=(0, 1)) for block in blocks], axis=0)
        )
        self._sizes = np.concatenate([np.where(sizes > 0, sizes, 1), np.ones(len(self.initial) - len(sizes))])

    def fit(self, indices: range, start: np.ndarray, round_count: int = ROUND_COUNT) -> np.ndarray:
        """Return the vector that minimises the loss of the blocks `indices`."""
        vector = start
        with threadpool_limits(1):
            for _ in range(round_count if len(indices) else 0):
                vector = self._run_round(indices, vector)
        return vector

    def convert_to_weights(self, vector: np.ndarray) -> dict[str, float]:
        parameters, names = self._split_vector(vector), self._names
        keys = [*names.linear, *(f"boost.{name}" for name in names.item)]
        keys += [*(f"prior.{name}" for name in names.item), "prior.intercept"] if len(parameters.log_prior) else []
        values = np.concatenate([*parameters[:2], np.exp(parameters.log_prior), parameters.prior_intercept])
        return self._unlearned | dict(zip(keys, values.tolist(), strict=True))

    def _run_round(self, indices: range, anchor: np.ndarray) -> np.ndarray:
        vector, current, step_size = anchor, self._compute_derivatives(indices, anchor, anchor), 1.0
        for _ in range(MAX_STEPS):
            step = np.linalg.solve(current.hessian, current.gradient)
            if step @ current.gradient / 2 < MIN_IMPROVEMENT:
                break
            step *= step_size * min(1, MAX_STEP_SIZE / np.abs(step * self._sizes).max())
            proposed = self._compute_derivatives(indices, vector - step, anchor)
            if proposed.loss < current.loss and np.isfinite(proposed.hessian).all():
                vector, current = vector - step, proposed
            else:
                step_size /= 3
        return vector

    def _compute_derivatives(self, indices: range, vector: np.ndarray, anchor: np.ndarray) -> Derivatives:
        blocks = [(self._blocks, index, self._split_vector(vector), self._split_vector(anchor)) for index in indices]
        is_linear = np.arange(len(vector)) < len(self._names.linear)
        penalties, distance = np.where(is_linear, LINEAR_PENALTY, ITEM_PENALTY) * self._sizes**2, vector - self.initial
        penalty = Derivatives(penalties @ distance**2 / 2, penalties * distance, np.diag(penalties))
        parts = [penalty, *self._executor.map(compute_block_derivatives, blocks, len(blocks), "Learning")]
        return Derivatives(*(np.sum(terms, axis=0) for terms in zip(*parts, strict=True)))

    def _split_vector(self, vector: np.ndarray) -> Parameters:
        return Parameters(*np.split(vector.astype(np.float32), self._boundaries))
