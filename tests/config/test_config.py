import pytest

from connectors.errors import TastebudError
from pipelines.config.loading import load_config

CLEAN = '# Café\n[datasets.data]\ntop_n = 7\nhidden_items = ["Amélie"]\n'


def load_dataset(project, text):
    project.config.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(project.config).get_dataset("data")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_config_reads_the_same_however_it_was_saved(project, encoding, newline):
    dataset = load_dataset(project, CLEAN.replace("\n", newline).encode(encoding))
    assert (dataset.top_n, dataset.hidden_items) == (7, ["Amélie"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("neighbors = 5", "datasets.data.neighbors is not a known key. Did you mean neighbours?"),
        ("Top_N = 5", "Did you mean top_n?"),
        ("top_n = 0", "datasets.data.top_n: Input should be greater than or equal to 1"),
        ("shrinkage = nan", "datasets.data.shrinkage"),
        ('model = "svd"', "use one of auto"),
        ('schedule = "at noon"', "use cron"),
        ('timezone = "Mars/Olympus"', "Europe/Oslo"),
        ('memory_limit = "plenty"', "datasets.data.memory_limit"),
        ("top_n = ", "line 2"),
        ('[[datasets.data.sources]]\ntype = "table"\npath = "a"\nusr = "b"', "Did you mean user?"),
        ('[[datasets.data.sources]]\ntype = "table"', "sources[1].table.path: Field required"),
        ('name = "x"', "data.name is not a known key"),
        ('exports = [{path = "out", table = ["a"]}]', "Did you mean tables?"),
        ("[dataset.other]", "Did you mean datasets?"),
        ('[datasets."../escape"]', "use letters, digits"),
        ("[datasets.DATA]", "differ only in case"),
        ('sources = [{type = "movielens", path = "a"}, {type = "movielens", path = "b"}]', "two MovieLens sets"),
        ('sources = [{type = "table", path = "a"}, {type = "table", path = "./a"}]', "listed twice"),
    ],
)
def test_a_mistake_is_named_with_its_key(project, lines, message):
    with pytest.raises(TastebudError) as raised:
        load_dataset(project, f"[datasets.data]\n{lines}\n")
    assert message in str(raised.value)
    assert "tastebud.toml" in str(raised.value)


def test_only_settings_that_shape_results_make_a_run_out_of_date(project):
    plain = load_dataset(project, "[datasets.data]").serialize_result_settings()
    assert (
        load_dataset(
            project, '[datasets.data]\nthreads = 1\nschedule = "5m"\nshrinkage = 10'
        ).serialize_result_settings()
        == plain
    )
    assert load_dataset(project, "[datasets.data]\nshrinkage = 11").serialize_result_settings() != plain
