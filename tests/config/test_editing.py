from concurrent.futures import ThreadPoolExecutor

from pipelines.config.editing import add_sources
from tests.workflow.samples import create_ratings, load_dataset_config


def test_concurrent_additions_are_all_kept(project):
    entries = [project.write_rows(create_ratings(version), f"{version}.csv") for version in range(4)]
    with ThreadPoolExecutor(len(entries)) as pool:
        list(pool.map(lambda entry: add_sources(project.config, "data", [entry]), entries))
    assert sorted(source.path for source in load_dataset_config(project).sources) == [
        entry["path"] for entry in entries
    ]


def test_adding_again_merges_lists_and_dicts_and_replaces_the_rest(project):
    project.write_rows([("ann", "a", "view")], header=("user", "item", "event"))
    project.run_command("add", "data", "table", "rows.csv", "--event", "event", "--weight", "view=1")
    project.run_command(
        "add", "data", "table", "rows.csv", "--event", "event", "--weight", "view=2", "--weight", "cart=3"
    )
    project.run_command("add", "data", "lastfm", "ann")
    project.run_command("add", "data", "lastfm", "bob")
    table, lastfm = load_dataset_config(project).sources
    assert (table.weights, lastfm.users) == ({"view": 2, "cart": 3}, ["ann", "bob"])
