"""Sources of many files, and files that change between runs."""

import pytest

from connectors.errors import SourceError
from connectors.readers.truncation import is_truncated
from connectors.table.settings import TableSource
from tests.connectors.files.helpers import create_parquet, read_batches, write_file


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "project [1]"


def create_source(directory, files, **settings):
    for name, content in files.items():
        write_file(directory / name, content)
    return TableSource.model_validate(settings, context={"directory": directory})


def get_states(batches, *excluded):
    return {name: batch.state for name, batch in batches.items() if name not in excluded}


def format_ratings(*values):
    return "user,item,rating\n" + "".join(f"ann,{index},{value}\n" for index, value in enumerate(values))


@pytest.mark.parametrize("path", ["events", "events/**", "./events/**/*.*"])
def test_each_data_file_is_one_partition(directory, path):
    files = {
        "events/b.csv": "user,item\nann,1\n",
        "events/2024/a.parquet": create_parquet({"user": ["bob"], "item": [1]}),
        "events/products.csv": "id,title\n1,One\n",
        **dict.fromkeys(["events/README.md", "events/_SUCCESS", "events/~$b.xlsx", "events/c.csv.tmp"], "text"),
    }
    source = create_source(directory, files, path=path, items="events/products.csv")
    (directory / "events/a-link.csv").symlink_to("b.csv")
    names = ["items", "events/2024/a.parquet", "events/b.csv"]
    assert [partition.name for partition in source.create_connector().list_partitions()] == names
    assert {name: len(batch.interactions) for name, batch in read_batches(source).items()} == dict(
        zip(names, [0, 1, 1], strict=True)
    )


def test_unchanged_files_are_not_parsed(directory):
    files = {"d/1.csv": format_ratings(9), "d/2.csv": format_ratings(2), "items.csv": "id,title\n0,Zero\n"}
    source = create_source(directory, files, path="d", items="items.csv")
    states = get_states(read_batches(source), "d/2.csv")
    for name in ("d/1.csv", "items.csv"):
        write_file(directory / name, "\0")
    assert {name: batch.scale for name, batch in read_batches(source, states).items()} == {"d/2.csv": (0, 10, 5)}


def test_a_changed_scale_restores_the_skipped_rows_of_unchanged_files(directory):
    source = create_source(directory, {"d/1.csv": format_ratings(*[1, 3, 5] * 70, 8)}, path="d")
    batches = read_batches(source)
    assert len(batches["d/1.csv"].interactions) == 210
    write_file(directory / "d/2.csv", format_ratings(*range(1, 11)))
    batches = read_batches(source, get_states(batches))
    assert [(batch.scale.highest, len(batch.interactions)) for batch in batches.values()] == [(10, 211), (10, 10)]


def test_a_file_may_have_no_usable_rows_but_a_source_may_not(directory):
    files = {"d/1.csv": "", "d/2.csv": "user,item\n", "d/3.csv": "user,item\n,1\n", "d/4.csv": "user,item\n,2\n"}
    source = create_source(directory, files, path="d")
    with pytest.raises(SourceError, match=r"no rows left: 2 skipped \(blank user\)"):
        read_batches(source)
    write_file(directory / "d/5.csv", "user,item\nann,1\n")
    assert sum(len(batch.notes) for batch in read_batches(source).values()) == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"d/1.txt": ""}, "matches no data file"),
        ({"d/1.csv": format_ratings(1), "d/2.csv": "user,item\na,b\n"}, "d/1.csv holds ratings and d/2.csv holds"),
        ({"d/1.csv": format_ratings(1), "d/2.csv": format_ratings(*[1] * 99, "x")}, "2.csv, line 101"),
    ],
)
def test_inspection_rejects_what_a_run_would(directory, files, message):
    with pytest.raises(SourceError, match=message):
        create_source(directory, files, path="d/*.csv").create_connector().inspect_source()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a,12345\n", "a,12", True),
        ("a,12345\n", "a,12\n", False),
        ("a,12345", "a,12", False),
        ("a,1\n", "a,123", False),
    ],
)
def test_truncation_is_detected(tables, before, after, expected):
    assert is_truncated(*(tables.read_batch(f"user,item\n{row}").state for row in (before, after))) == expected


def test_a_run_follows_the_files_of_a_glob(project):
    directory, query = project.config.parent, "SELECT item_id, value FROM interactions ORDER BY ALL"
    write_file(directory / "days/1.csv", "user,item\nann,1.0\nann,12345\n")
    project.update_config({"type": "table", "path": "days/*.csv"}, model="popular")
    project.run_command("run")
    write_file(directory / "days/2.csv", "user,item\nann,1\nann,2.5\n")
    project.run_command("run")
    assert project.run_query(query) == [("1", 2), ("12345", 1), ("2.5", 1)]

    write_file(directory / "days/1.csv", "user,item\nann,1.0\nann,12")
    assert "newline" in project.run_command("run", exit_code=1).output
    assert project.run_query(query) == [("1", 2), ("12345", 1), ("2.5", 1)]
    (directory / "days/1.csv").unlink()
    project.run_command("run")
    assert project.run_query(query) == [("1", 1), ("2.5", 1)]
