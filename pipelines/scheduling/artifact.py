"""A run's summary as a Markdown artifact in Prefect's UI."""

from textwrap import indent

from prefect.artifacts import create_markdown_artifact

from pipelines.common.records import RunRecord
from pipelines.common.terminal import sanitize_text


def attach_summary(dataset_name: str, record: RunRecord) -> None:
    create_markdown_artifact(render_summary(dataset_name, record), description="Rows, times and skipped input")


def render_summary(dataset_name: str, record: RunRecord) -> str:
    # Notes and errors quote users' text, which Markdown does not interpret in an indented code block.
    summary = indent(sanitize_text("\n".join(record.format_summary())), "    ")
    row_counts = record.model_dump(include={"users", "items", "interactions", "recommendations"}, exclude_none=True)
    sections = [
        f"# `{dataset_name}`\n\n{summary}",
        render_table("Table", "Rows", {name: f"{row_count:,}" for name, row_count in row_counts.items()}),
        render_table("Step", "Seconds", {name: f"{seconds:.2f}" for name, seconds in record.step_seconds.items()}),
    ]
    return "\n\n".join(filter(None, sections))


def render_table(key_heading: str, value_heading: str, rows: dict[str, str]) -> str:
    lines = [f"| {key} | {value} |" for key, value in rows.items()]
    return "\n".join([f"| {key_heading} | {value_heading} |", "|---|--:|", *lines]) if rows else ""
