import tomllib

ROWS = [("ann", "a", 5), ("bob", "a", 4), ("bob", "b", 4)]


def read_sources(project):
    return tomllib.loads(project.config.read_text())["datasets"]["data"]["sources"]


def test_add_keeps_comments_and_other_datasets(project):
    project.write_rows(ROWS)
    project.config.write_text("# Mine.\n[datasets.data]\ntop_n = 3  # short\n\n[datasets.other]\ntop_n = 4\n")
    project.run_command("add", "data", "table", "rows.csv")
    text = project.config.read_text()
    assert "# Mine." in text and "top_n = 3  # short" in text
    assert tomllib.loads(text)["datasets"] == {
        "data": {"top_n": 3, "sources": [{"type": "table", "path": "rows.csv"}]},
        "other": {"top_n": 4},
    }


def test_adding_a_source_again_updates_it(project):
    project.write_rows(ROWS)
    project.run_command("add", "data", "table", "rows.csv")
    project.run_command("add", "data", "table", project.config.with_name("rows.csv"), "--kind", "counts")
    project.run_command("add", "data", "lastfm", "ann")
    project.run_command("add", "data", "lastfm", "bob", "ann", "--friends", "0")
    assert read_sources(project) == [
        {"type": "table", "path": "rows.csv", "kind": "counts"},
        {"type": "lastfm", "users": ["ann", "bob"], "friends": 0},
    ]


def test_paths_are_relative_to_the_config_in_either_option_position(project):
    project.write_rows(ROWS)
    project.run_command("add", "data", "table", "rows.csv", "--config", "elsewhere/my.toml")
    project.run_command("--config", "elsewhere/my.toml", "run")
    assert project.run_query("SELECT count(*) FROM interactions", dataset="elsewhere/data") == [(3,)]


def test_a_rejected_source_changes_nothing(project):
    project.write_rows(ROWS)
    project.write_rows(ROWS, "plays.csv", ("user", "item", "plays"))
    project.write_rows(ROWS, "ambiguous.csv", ("user", "item", "value"))
    project.run_command("add", "data", "table", "rows.csv")
    before = project.config.read_text()
    for file, message in [("plays.csv", "cannot share"), ("ambiguous.csv", "--kind"), ("missing.csv", "missing.csv")]:
        assert message in project.run_command("add", "data", "table", file, exit_code=1).stderr
    assert project.config.read_text() == before


def test_leaving_out_the_dataset_shows_an_example(project):
    assert "add movies movielens ml-1m" in project.run_command("add", "movielens", "ml-1m", exit_code=2).stderr


def test_a_name_may_start_with_a_tilde(project):
    project.write_rows(ROWS, "~rows.csv")
    project.run_command("add", "data", "table", "~rows.csv")
    assert read_sources(project) == [{"type": "table", "path": "~rows.csv"}]


def test_help_after_the_dataset_name_lists_the_source_types(project):
    assert "letterboxd" in project.run_command("add", "data", "--help").stdout
