"""The command that compares the models."""

from typing import TYPE_CHECKING

import click

from pipelines.cli.group import Command, format_option, load_current_config
from pipelines.common.terminal import print_message

if TYPE_CHECKING:
    from pipelines.evaluation.measurements import Measurement

HELD_OUT = {
    "date": "the rows after a date",
    "latest": "each user's latest items",
    "random": "random items of each user",
}


@click.command("evaluate", cls=Command)
@click.argument("dataset")
@click.option(
    "--split", type=click.Choice(HELD_OUT), help="What to hold out; by default the first that the times allow."
)
@click.option("--horizon", metavar="30d", help="Hold out this much of the end: hours (h), days (d) or weeks (w).")
@format_option
def evaluate(dataset: str, split: str | None, horizon: str | None, output_format: str) -> None:
    """Compare all models on held-out data, and store the figures in `evaluations`."""
    from pipelines.cli.output import print_columns, print_table
    from pipelines.services.evaluate import evaluate_models

    measurements = evaluate_models(load_current_config().get_dataset(dataset), split, horizon)
    print_message(f"Measured on {HELD_OUT[measurements[0].split]}, with 95% confidence intervals:")
    if output_format == "table":
        cells = {(row.model, row.metric): format_estimate(row) for row in measurements}
        models, metrics = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        marks = {row.model: "published" for row in measurements if row.is_published}
        rows = [[model, *(cells.get((model, metric)) for metric in metrics), marks.get(model)] for model in models]
        print_table(["model", *metrics, ""], rows)
    else:
        print_columns(dict(zip(measurements[0]._fields, zip(*measurements, strict=True), strict=True)), output_format)
    for row in measurements:
        if row.is_published and row.summary:
            print_message(row.summary)


def format_estimate(row: "Measurement") -> str:
    """Return the value with the larger of its two margins."""
    digits = 2 if row.metric == "novelty" else 3
    if row.low is None or row.high is None:
        return f"{row.value:.{digits}f}"
    return f"{row.value:.{digits}f}±{max(row.high - row.value, row.value - row.low):.{digits}f}"
