"""The rows of the `evaluations` table, and the sentence that states a model's lift."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np

from pipelines.evaluation.metrics import NDCG, Estimate, estimate_lift, estimate_mean

BASELINE_DESCRIPTIONS = {
    "popular": "all-time best-sellers",
    "trending": "recent best-sellers",
    "buy_again": "each user's own frequent items",
}
Accuracy = Mapping[str, np.ndarray]  # by metric, for each user


class Measurement(NamedTuple):
    """A row of `evaluations`, without its run."""

    model: str
    metric: str
    value: float
    low: float | None
    high: float | None
    split: str
    is_published: bool = False
    cutoff_at: datetime | None = None
    user_count: int | None = None
    baseline: str | None = None
    lift: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None
    summary: str | None = None


class Trial(NamedTuple):
    """What a set of measurements has in common."""

    split: str
    held_out: str  # completes "Tested on": the rows that were held out
    user_count: int
    cutoff_at: datetime | None = None
    published_model: str | None = None

    def build_measurement(self, model: str, metric: str, estimate: Estimate) -> Measurement:
        is_published = model == self.published_model
        return Measurement(model, metric, *estimate, self.split, is_published, self.cutoff_at, self.user_count)


def choose_baseline(accuracies: Mapping[str, Accuracy]) -> str:
    """Return the name of the baseline with the highest NDCG."""
    return max((name for name in BASELINE_DESCRIPTIONS if name in accuracies), key=lambda n: accuracies[n][NDCG].mean())


def measure_accuracies(accuracies: Mapping[str, Accuracy], trial: Trial) -> list[Measurement]:
    """Return each model's mean of each metric, with its lift over the best baseline among them."""
    baseline, measurements = choose_baseline(accuracies), []
    for model, accuracy in accuracies.items():
        for metric, values in accuracy.items():
            row = trial.build_measurement(model, metric, estimate_mean(values, maximum=1))._replace(baseline=baseline)
            lift = estimate_lift(values, accuracies[baseline][metric])
            if lift:
                row = row._replace(lift=lift.value, lift_low=lift.low, lift_high=lift.high)
            measurements.append(row._replace(summary=describe_lift(row, trial)) if metric == NDCG else row)
    return measurements


def describe_lift(row: Measurement, trial: Trial) -> str:
    opening, baseline = f"Tested on {trial.held_out}, {row.model}", BASELINE_DESCRIPTIONS[str(row.baseline)]
    if row.model == row.baseline:
        return f"{opening} ({baseline}) was the best baseline, with {NDCG} {row.value:.3f}."
    if row.lift is None:
        return f"{opening} had {NDCG} {row.value:.3f}, and no baseline listed any held-out item."
    is_multiple = row.lift >= 1
    if is_multiple:
        comparison = f"{1 + row.lift:.1f} times as well as {baseline}"
    else:
        comparison = f"{abs(row.lift):.0%} {'better' if row.lift >= 0 else 'worse'} than {baseline}"
    if row.lift_low is None or row.lift_high is None:
        return f"{opening} did {comparison}."
    low, high = (f"{1 + bound:.1f}" if is_multiple else f"{bound:+.0%}" for bound in (row.lift_low, row.lift_high))
    caveat = ", so the difference may be chance" if row.lift_low <= 0 <= row.lift_high else ""
    return f"{opening} did {comparison} (95% interval {low} to {high}{caveat})."


def describe_held_out(split: str, user_count: int, cutoff_at: datetime | None = None) -> str:
    """Return the `held_out` of a trial."""
    users = f"{user_count:,} user{'s' * (user_count != 1)}"
    if cutoff_at:
        return f"what {users} chose after {cutoff_at:%Y-%m-%d}"
    kinds = {"latest": "the latest", "random": "random", "mixed": "the latest or random"}
    return f"{kinds[split]} items of {users}"
