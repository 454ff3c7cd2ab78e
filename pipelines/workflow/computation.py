"""The order of the steps that compute results from the loaded data."""

from dataclasses import dataclass

from pipelines.common.records import RunRecord
from pipelines.models.training import Training, TrainingConfig
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.check import RunContext
from pipelines.workflow.load import LoadResult
from pipelines.workflow.modeling import fit_model, generate_recommendations
from pipelines.workflow.resources import open_executor
from pipelines.workflow.similarities import compute_similarities
from pipelines.workflow.steps import StepRunner


@dataclass(frozen=True)
class ComputedResults:
    model_name: str
    recommendation_count: int
    notes: list[str]
    user_similarity_recall: float | None = None


def compute_results(
    context: RunContext, working_copy: WorkingCopy, loaded: LoadResult, record: RunRecord, run_step: StepRunner
) -> ComputedResults:
    """Fill the working copy's result tables. `record` identifies the run."""
    dataset = context.dataset
    with open_executor(dataset, in_flow=context.options.is_in_flow) as executor:
        similarities = run_step("similarities", compute_similarities, working_copy, dataset, loaded, executor)
        user_neighbours = similarities.user_neighbours if dataset.model == "user_knn" else None
        config = TrainingConfig.from_dataset(dataset)
        training = Training(loaded.data, config, executor, similarities.item_neighbours, user_neighbours)
        fitted = run_step("model", fit_model, working_copy, dataset, loaded, training, record)
        lists = run_step("recommendations", generate_recommendations, working_copy, dataset, loaded, training, fitted)
    return ComputedResults(fitted.model.name, lists.row_count, [*fitted.notes, *lists.notes], similarities.user_recall)
