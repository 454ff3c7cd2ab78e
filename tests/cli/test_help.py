"""`--help` and the docs cover every command, option and config key."""

import re
import subprocess
import sys
from typing import get_args

import pytest

from connectors.registry import Source
from pipelines.cli import tastebud
from pipelines.config.dataset import DatasetConfig
from tests.conftest import REPOSITORY

ADD_COMMANDS = tastebud.commands["add"].commands
SOURCE_SETTINGS = {settings.model_fields["type"].default: settings for settings in get_args(get_args(Source)[0])}
HEAVY_MODULES = {"duckdb", "numba", "numpy", "pandas", "prefect", "pyarrow", "pydantic", "requests", "rich"}


def read_page(name):
    return (REPOSITORY / "docs" / f"{name}.md").read_text(encoding="utf-8")


def read_source_pages(source_type):
    """Return the text of the pages that show how to add `source_type`."""
    pages = [path.read_text(encoding="utf-8") for path in sorted(REPOSITORY.glob("docs/sources/*.md"))]
    return "\n".join(page for page in pages if re.search(rf"tastebud add \S+ {source_type}\b", page))


def find_undocumented_options(command, text):
    return [
        option.opts[-1]
        for option in command.params
        if option.param_type_name == "option" and not re.search(rf"[` \[]{option.opts[-1]}(?![\w-])", text)
    ]


def list_imported_modules(*arguments, directory=None):
    command = [sys.executable, "-X", "importtime", "-m", "pipelines.cli", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True, cwd=directory).stderr
    return set(re.findall(r"\| +(\w+)$", report, re.MULTILINE))


@pytest.mark.parametrize("name", tastebud.commands)
def test_a_command_is_documented_with_its_options(name):
    introduction, _, rest = read_page("commands").partition("|")
    rows = [row for row in rest.splitlines() if re.match(rf"\| `tastebud {name}\b", row)]
    assert rows and tastebud.commands[name].help
    assert find_undocumented_options(tastebud.commands[name], "\n".join([introduction, *rows])) == []


@pytest.mark.parametrize("name", SOURCE_SETTINGS)
def test_a_source_type_is_documented_with_its_options_and_keys(name):
    text = read_source_pages(name)
    assert set(find_undocumented_options(ADD_COMMANDS[name], text)) <= {"--config", "--verbose"}
    assert {key for key in SOURCE_SETTINGS[name].model_fields if not re.search(rf"`{key}\b", text)} <= {"type"}


def test_every_dataset_key_is_documented():
    assert {key for key in DatasetConfig.model_fields if f"`{key}`" not in read_page("configuration")} <= {"name"}


def test_help_imports_no_heavy_module():
    modules = list_imported_modules("--help")
    assert "click" in modules and not modules & HEAVY_MODULES


def test_read_commands_import_only_what_they_need(project):
    project.publish_rows([("ann", "a", 5), ("bob", "a", 4), ("bob", "b", 4)], model="item_knn")
    for arguments in (["recommend", "data", "--like", "a"], ["status"]):
        modules = list_imported_modules(*arguments, directory=project.config.parent)
        assert modules & HEAVY_MODULES <= {"duckdb", "pydantic", "rich"}
