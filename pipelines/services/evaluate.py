"""Compares the models on a dataset as it was last published, and adds the measurements to its file."""

import re
from datetime import timedelta
from typing import get_args

from pipelines.common.records import get_utc_now
from pipelines.common.sql import fetch_records
from pipelines.config.dataset import DatasetConfig
from pipelines.evaluation.measurements import Measurement
from pipelines.evaluation.splits import SplitName
from pipelines.models.training import Training, TrainingConfig
from pipelines.services.errors import InvalidArgumentError
from pipelines.tuning.comparison import compare_models
from pipelines.warehouse.model_input import read_model_input
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.recommendation_tables import store_measurements
from pipelines.warehouse.run_log import RunLog
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.resources import open_executor

HORIZON_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def evaluate_models(dataset: DatasetConfig, split: str | None = None, horizon: str | None = None) -> list[Measurement]:
    """Measure every model and store the result. It can overlap a run, because only storing takes the dataset's lock.

    Args:
        split: `date`, `latest` or `random`; by default the first that the data's times allow.
        horizon: How much of the end of the data the date split holds out, such as `30d`.

    Raises:
        InvalidArgumentError: `split` or `horizon` is invalid.
        TastebudError: The split holds out nothing to measure on.
    """
    if split is not None and split not in get_args(SplitName):
        raise InvalidArgumentError(f"There is no split {split}. Use one of {', '.join(get_args(SplitName))}.")
    duration = None if horizon is None else parse_horizon(horizon)
    with open_read_only(dataset) as connection:
        run_id = next((run["run_id"] for run in fetch_records(connection, "queries/last_run")), "")
        [(published_model,)] = connection.table("internal.model").project("name").fetchall()
        data, _ = read_model_input(connection)
    if dataset.model == "auto" and published_model == "blend":
        published_model = "auto"
    with open_executor(dataset) as executor:
        training = Training(data, TrainingConfig.from_dataset(dataset), executor)
        measurements = compare_models(training, published_model, split, duration)
    with RunLog(dataset).acquire_lock(), WorkingCopy(dataset) as working_copy:
        store_measurements(working_copy.open_database(), measurements, run_id, get_utc_now())
        working_copy.publish_file()
    return measurements


def parse_horizon(text: str) -> timedelta:
    """Parse a duration such as `12h`, `30d` or `4w`, or raise InvalidArgumentError."""
    match = re.fullmatch(r"([1-9]\d{0,5}) ?([hdw])", str(text).strip().lower())
    if not match:
        raise InvalidArgumentError(
            f"The horizon {text} is not a whole number of hours, days or weeks, such as 12h, 30d or 4w."
        )
    return timedelta(**{HORIZON_UNITS[match[2]]: int(match[1])})
