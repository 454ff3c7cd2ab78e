"""Writes docs/tables.md from the comments in a published file: `python -m tests.sql.reference`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.common.sql import SQL_DIRECTORY
from tests.conftest import REPOSITORY
from tests.project import Project

PAGE = REPOSITORY / "docs/tables.md"
MARKER = "<!-- The rest is written by `python -m tests.sql.reference` from the comments in sql/. -->\n"
SECTIONS = {
    "Data": "interactions users items item_attributes plays bookmarks dismissals unmatched_items",
    "Results": "recommendations item_similarities user_similarities bought_together item_weights runs evaluations",
    "Reporting views": "recommended_items similar_items popular_items item_tags top_tags user_history user_activity "
    "daily_activity monthly_activity coverage freshness run_health run_steps source_errors model_quality",
}
# Arguments that give rows in the demo's movies.
EXAMPLES = {
    "recommend_to": "'1', tag := 'Crime'",
    "recommend_for": "['1', '14'], ratings := [5, 2]",
    "recommend_to_users": "['1', '5'], n := 3",
    "why_recommended": "'1', '3'",
    "search_items": "'the matrix'",
    "items_like": "'toy story', n := 5",
    "people_like": "'1'",
    "shared_items": "'1', '5'",
    "shared_users": "'1', '2'",
    "user_similarity": "'1', '5'",
    "item_similarity": "'1', '2'",
}
RELATIONS = """
    SELECT table_name, 'Table', comment FROM duckdb_tables() WHERE schema_name = 'main'
    UNION ALL SELECT view_name, 'View', comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"""
COLUMNS = """
    SELECT column_name, data_type, comment FROM duckdb_columns()
    WHERE schema_name = 'main' AND table_name = ? AND NOT internal ORDER BY column_index"""
MACROS = "SELECT function_name, comment FROM duckdb_functions() WHERE schema_name = 'main' AND NOT internal"


def build_demo(directory):
    project = Project(directory)
    project.run_command("demo", directory)
    return project


def render_reference(demo):
    def run_query(sql, *parameters):
        return demo.run_query(sql, *parameters, dataset="movies")

    relations = {name: (kind, comment) for name, kind, comment in run_query(RELATIONS)}
    macros = dict(run_query(MACROS))
    assert sorted(relations) == sorted(" ".join(SECTIONS.values()).split()), "list each table and view in SECTIONS"
    assert sorted(macros) == sorted(EXAMPLES), "give each macro an entry in EXAMPLES"
    lines = [""]
    for section, names in (SECTIONS | {"Macros": " ".join(EXAMPLES)}).items():
        lines.append(f"- **{section}:** " + ", ".join(f"[{name}](#{name})" for name in names.split()))
    for section, names in SECTIONS.items():
        lines += ["", f"## {section}"]
        for name in names.split():
            kind, comment = relations[name]
            lines += ["", f"### {name}", "", f"{kind}. {comment}", "", "| Column | Type | Meaning |", "|---|---|---|"]
            lines += ["| `{}` | {} | {} |".format(*column) for column in run_query(COLUMNS, name)]
    lines += ["", "## Macros"]
    for name, arguments in EXAMPLES.items():
        columns = ", ".join(f"`{column[0]}`" for column in run_query(f"DESCRIBE FROM {name}({arguments})"))
        lines += ["", f"### {name}", "", f"`{get_signature(name)}`", "", macros[name], "", f"Columns: {columns}."]
        lines += ["", "```sql", f"FROM {name}({arguments});", "```"]
    introduction, _ = PAGE.read_text().split(MARKER)
    return introduction + MARKER + "\n".join(lines) + "\n"


def get_signature(macro):
    """Read from the SQL source, because duckdb_functions() omits default values."""
    source = "\n".join(path.read_text() for path in SQL_DIRECTORY.glob("public/*.sql"))
    return re.search(rf"MACRO ({macro}\(.*?\)) AS", source)[1]


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        PAGE.write_text(render_reference(build_demo(Path(directory))))
