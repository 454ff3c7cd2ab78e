"""The file describes itself, the docs agree with it, and old clients can read it."""

import json
import os
import subprocess
import sys

import pytest

from tests.conftest import require_dependency
from tests.sql.reference import COLUMNS, EXAMPLES, MACROS, PAGE, SECTIONS, render_reference

READER = """
import json, sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=True)
rows = {query: connection.execute(query).fetchall() for query in json.load(sys.stdin)}
print(json.dumps([duckdb.__version__, rows], default=str))
"""


def test_every_table_view_column_and_public_macro_has_a_comment(demo):
    comments = demo.run_query(
        """
        SELECT table_name, comment FROM duckdb_tables()
        UNION ALL SELECT view_name, comment FROM duckdb_views() WHERE NOT internal
        UNION ALL SELECT table_name || '.' || column_name, comment FROM duckdb_columns() WHERE NOT internal
        UNION ALL """
        + MACROS,
        dataset="movies",
    )
    assert len(comments) > 200
    assert [name for name, comment in comments if not comment] == []


def test_the_reference_is_up_to_date(demo):
    assert PAGE.read_text() == render_reference(demo), "run `python -m tests.sql.reference`"


def test_reporting_views_have_only_scalar_columns(demo):
    views = SECTIONS["Reporting views"].split()
    types = {kind for view in views for _, kind, _ in demo.run_query(COLUMNS, view, dataset="movies")}
    assert types <= {"VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"}


def read_rows(file, queries, **environment):
    command = [sys.executable, "-c", READER, file]
    options = {"input": json.dumps(queries), "env": os.environ | environment, "capture_output": True, "text": True}
    result = subprocess.run(command, **options)
    assert result.returncode == 0, result.stderr
    version, rows = json.loads(result.stdout, parse_float=lambda text: round(float(text), 7))
    return version, {query: sorted(query_rows, key=str) for query, query_rows in rows.items()}


@pytest.mark.parametrize(
    ("dataset", "dataset_view"), [("movies", None), ("music", "plays"), ("bookmarks", "bookmarks")]
)
def test_duckdb_1_1_reads_the_same_rows(demo, dataset, dataset_view):
    old_client = os.environ.get("TASTEBUD_OLD_DUCKDB")
    require_dependency(
        old_client, "needs DuckDB 1.1: pip install --target DIR duckdb==1.1.3, and TASTEBUD_OLD_DUCKDB=DIR"
    )
    # age_hours depends on the current time.
    overrides = {"freshness": "SELECT * REPLACE (age_hours < 24 AS age_hours) FROM freshness"}
    names = [dataset_view] if dataset_view else " ".join(SECTIONS.values()).split()
    queries = [overrides.get(name, f"FROM {name}") for name in names]
    macros = [] if dataset_view else [f"FROM {name}({arguments})" for name, arguments in EXAMPLES.items()]
    file = demo.config.with_name(f"{dataset}.duckdb")

    version, old = read_rows(file, queries + macros, PYTHONPATH=old_client)

    assert version.startswith("1.1.")
    assert old == read_rows(file, queries + macros)[1]
    assert all(old[query] for query in macros or queries)
