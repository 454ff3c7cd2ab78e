"""How rows from files become `interactions`, run after run."""

import random
from datetime import datetime

import pytest

from connectors.table.connector import TableConnector

RATINGS = [("ann", "a", 5), ("ann", "b", 3), ("bob", "a", 4), ("bob", "c", 2)]
PLAYS = ("user", "item", "plays", "timestamp")


def read_interactions(project):
    return project.run_query("SELECT user_id, item_id, value FROM interactions ORDER BY ALL")


@pytest.fixture
def parsed_files(monkeypatch):
    """The names of the files that the table connector has parsed."""
    names, read_partitions = [], TableConnector.read_partitions

    def record_partitions(connector, unchanged):
        for batch in read_partitions(connector, unchanged):
            names.append(batch.partition or connector.source.path)
            yield batch

    monkeypatch.setattr(TableConnector, "read_partitions", record_partitions)
    return names


def test_the_latest_rating_wins_and_then_the_last_row(project):
    project.publish_rows(
        [("u", "a", 5, 1700000300), ("u", "a", 1, 1700000100), ("u", "b", 2, 1700000000), ("u", "b", 4, 1700000000)]
    )
    assert project.run_query("FROM interactions ORDER BY ALL") == [
        ("u", "a", 5, datetime(2023, 11, 14, 22, 18, 20)),
        ("u", "b", 4, datetime(2023, 11, 14, 22, 13, 20)),
    ]


def test_ids_stay_as_typed(project):
    project.publish_rows([("007", "01", 1), ("7", "1", 2), ("Ünï", "it's", 3)])
    assert read_interactions(project) == [("007", "01", 1), ("7", "1", 2), ("Ünï", "it's", 3)]


def test_an_unchanged_file_is_not_read_again_even_if_saved_again(project, parsed_files):
    project.publish_rows(RATINGS, model="item_knn")
    before, inode = project.read_tables(), project.file.stat().st_ino
    assert "nothing new" in project.publish_rows(RATINGS).stderr
    assert project.file.stat().st_ino == inode

    project.update_config(top_n=21)
    project.run_command("run")
    assert project.file.stat().st_ino != inode
    assert (project.read_tables(), parsed_files) == (before, ["rows.csv"])


def test_a_changed_file_replaces_its_rows_deleted_ones_included(project):
    project.publish_rows(RATINGS)
    project.publish_rows([("ann", "a", 1), ("cy", "b", 3)])
    assert read_interactions(project) == [("ann", "a", 1), ("cy", "b", 3)]
    assert project.run_query("SELECT list(item_id ORDER BY item_id) FROM items") == [(["a", "b"],)]
    assert project.run_query("SELECT user_id FROM users ORDER BY ALL") == [("ann",), ("cy",)]


@pytest.mark.parametrize("column", ["rating", "plays"])
def test_any_sequence_of_edits_gives_the_current_rows_of_the_files(project, parsed_files, column):
    generator, files = random.Random(column), {}
    for _ in range(6):
        name = generator.choice(["x.csv", "y.csv", "z.csv"])
        if name in files and len(files) > 1 and generator.random() < 0.3:
            del files[name]
        else:
            files[name] = [
                (
                    f"u{generator.randrange(5)}",
                    f"i{generator.randrange(5)}",
                    generator.randint(1, 5),
                    1700000000 + generator.randrange(3),
                )
                for _ in range(12)
            ]
            project.write_rows(files[name], name, ("user", "item", column, "timestamp"))
        project.update_config(*({"type": "table", "path": path} for path in files), model="item_knn")
        parsed_files.clear()
        project.run_command("run")

        expected = {}
        for user, item, value, _ in sorted((row for rows in files.values() for row in rows), key=lambda row: row[3]):
            expected[user, item] = value + (expected.get((user, item), 0) if column == "plays" else 0)
        assert read_interactions(project) == sorted((*pair, value) for pair, value in expected.items())
        assert parsed_files == [name] * (name in files)


def test_a_malformed_row_names_its_line_and_leaves_what_was_published(project):
    project.publish_rows(RATINGS)
    before = project.read_tables()
    project.write_rows([*RATINGS, ("cy", "a", "five")])
    message = project.run_command("run", exit_code=1).stderr
    assert "rows.csv" in message and "line 6" in message and "Traceback" not in message
    assert project.read_tables() == before


def test_a_failed_source_keeps_its_rows_while_the_others_update(project):
    sources = project.write_rows(RATINGS), project.write_rows([("cy", "a", 1)], "more.csv")
    project.update_config(*sources)
    project.run_command("run")
    (project.directory / "rows.csv").unlink()
    project.write_rows([("cy", "a", 2)], "more.csv")
    project.run_command("run", exit_code=3)
    assert read_interactions(project) == [*RATINGS, ("cy", "a", 2)]


def test_ratings_and_counts_cannot_share_a_dataset(project):
    project.update_config(project.write_rows(RATINGS), project.write_rows([("cy", "a", 9)], "plays.csv", PLAYS))
    assert "cannot share a dataset" in project.run_command("run", exit_code=1).stderr
    assert not project.file.exists()


@pytest.mark.parametrize(
    ("values", "settings", "neutral"), [((1, 10), {}, 5), ((-1, 1), {}, 0), ((1, 5), {"neutral_rating": 3}, 3)]
)
def test_neutral_follows_the_scale(project, values, settings, neutral):
    project.publish_rows([("ann", "a", values[0]), ("ann", "b", values[1])], **settings)
    assert project.run_query("SELECT neutral FROM internal.scale") == [(neutral,)]


def test_an_unchanged_file_is_parsed_again_by_changed_code(project, parsed_files, monkeypatch):
    project.publish_rows(RATINGS, model="item_knn")
    monkeypatch.setattr("pipelines.workflow.snapshots.hash_code", lambda _: "other code")
    project.run_command("run")
    assert parsed_files == ["rows.csv", "rows.csv"]


def test_returns_are_subtracted_across_files_whichever_is_read_first(project, parsed_files):
    (project.directory / "days").mkdir()
    project.write_rows([("ann", "a", -2), ("ann", "b", 1), ("bob", "a", 1)], "days/2.csv", PLAYS)
    project.update_config({"type": "table", "path": "days"}, model="item_knn")
    project.run_command("run")
    assert read_interactions(project) == [("ann", "a", None), ("ann", "b", 1), ("bob", "a", 1)]
    project.write_rows([("ann", "a", 5), ("ann", "b", -1)], "days/1.csv", PLAYS)
    project.run_command("run")
    assert read_interactions(project) == [("ann", "a", 3), ("ann", "b", None), ("bob", "a", 1)]
    assert len(parsed_files) == 2


def test_a_later_unrated_row_does_not_erase_a_rating(project):
    project.publish_rows([("ann", "a", 4, 1700000000), ("ann", "a", None, 1700000100), ("ann", "b", None, 1700000000)])
    assert read_interactions(project) == [("ann", "a", 4), ("ann", "b", None)]


def test_a_hidden_id_hides_no_other_spelling(project):
    project.publish_rows([("ann", "72803b", 4), ("ann", "72803B", 4)], hidden_items=["72803b"], model="item_knn")
    assert project.run_query("SELECT item_id FROM popular_items") == [("72803B",)]
