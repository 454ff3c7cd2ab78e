"""Blank cells, events, baskets, attributes, and in-memory tables."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from connectors.ids import normalize_id
from connectors.readers.arrow import ArrowReader
from connectors.table.batches import build_batch
from connectors.table.settings import TableSource
from tests.connectors.files.helpers import create_parquet, to_tuples, validate_batch, write_file

EVENTS = (
    "customer_id,sku,event_type,order_id,quantity\n"
    "ann,A,View,,0\nann,A,purchase,7,2\nann,A,return,8,-1\nann,B,return,8,1\n,B,purchase,9,1\nann,C,impression,,\n"
)
WEIGHTS = {"view": 1, "purchase": 5, "return": -5, "impression": 0}


@pytest.mark.parametrize("guest", ["", " ", "NULL", "\\N", "NA", "nan"])
def test_a_blank_user_is_skipped_and_counted(tables, guest):
    batch = tables.read_batch(f'user,item,note\n1,a,"two\nlines"\n\n{guest},b,\n2,,\n')
    assert to_tuples(batch.interactions) == [("1", "a", 1, None)]
    assert batch.skipped == {"blank user": 1, "blank item": 1}
    assert [note.split(", ")[-1] for note in batch.notes[-2:]] == [
        "line 6: first row skipped (blank item).",
        "line 5: first row skipped (blank user).",
    ]


def test_null_and_nan_are_blank_in_typed_columns(tables):
    nan = float("nan")
    content = create_parquet({"user": [1.0, None, nan, 2.0], "item": list("abcd"), "rating": [nan, 1, 2, None]})
    assert tables.read_rows(content) == [("1", "a", None, None), ("2", "d", None, None)]


def test_returns_may_be_written_as_in_accounting(tables):
    rows = tables.read_rows("user,item,qty\na,b,-2\na,b,(3)\na,b,4-\n")
    assert [row[2] for row in rows] == [-2, -3, -4]


def test_an_id_does_not_depend_on_other_rows(tables):
    raw_ids = ["1.0", "2.5", "-3.0", "007", "1.00", "v1.0", " Jose\u0301 ", "\u212b"]
    expected = ["1", "2.5", "-3", "007", "1.00", "v1.0", "Jos\xe9", "\xc5"]
    assert [row[1] for row in tables.read_rows("user,item\n" + "".join(f"a,{raw}\n" for raw in raw_ids))] == expected
    assert [tables.read_rows(f"user,item\na,{raw}\n")[0][1] for raw in raw_ids] == expected
    assert list(map(normalize_id, raw_ids)) == expected


def test_events_are_weighted_and_baskets_kept(tables):
    batch = tables.read_batch(EVENTS, weights=WEIGHTS)
    assert [row[1:3] for row in to_tuples(batch.interactions)] == [("A", 1), ("A", 10), ("A", -5), ("B", -5)]
    assert to_tuples(batch.baskets) == [("ann", "7", "A"), (None, "9", "B")]
    assert batch.skipped == {"blank user": 1, "event with weight 0": 1}


def test_unlisted_event_types_are_named_and_can_be_added(project):
    write_file(project.config.parent / "events.csv", EVENTS)
    add = ["add", "data", "table", "events.csv", "--event", "event_type", "--weight", "view=1", "--weight", "return=-5"]
    error = " ".join(project.run_command(*add, exit_code=1).output.split())
    assert "line 3: event_type 'purchase' has no weight" in error
    assert "for 'purchase', 'impression'" in error
    project.run_command(*add, "--weight", "purchase=5", "--weight", "impression=0")
    project.update_config(model="popular")
    project.run_command("run")
    assert project.run_query("SELECT item_id, value FROM interactions ORDER BY ALL") == [("A", 6), ("B", None)]


def test_an_item_takes_its_most_frequent_title(tables):
    content = "user,item,title\na,1,Mug?\nb,1,Mug\nc,1,Mug\na,2,Rock&regret &amp; Co\n"
    assert [row[:2] for row in to_tuples(tables.read_batch(content).items)] == [("1", "Mug"), ("2", "Rock&regret & Co")]


def test_a_configured_title_column_is_never_dropped(tables):
    assert tables.read_batch("user,item,title\na,1,X\nb,1,Y\n", title="title").items["title"].to_pylist() == ["X"]


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["12.5", "", "Unknown"], [12.5, None, None], None),
        (["$1,200.50", "$3", "N/A"], [1200.5, 3, None], None),
        (["3,5 €", "4 €", ""], [3.5, 4, None], None),
        (["TRUE", "no", ""], [True, False, None], None),
        (["2024-01-31", "1 Feb 2024", ""], [datetime(2024, 1, 31), datetime(2024, 2, 1), None], None),
        (["007", "12", "13"], ["007", "12", "13"], None),
        (["S", "M", "38"], ["S", "M", "38"], None),
        (["https://me:pw@a.example/", "", ""], ["https://a.example/", None, None], None),
        (["1", "2", "#DIV/0!"], [1, 2, None], "line 4: extra '#DIV/0!' is not a number."),
        (["1,234", "5", "6"], ["1,234", "5", "6"], "--decimal"),
    ],
)
def test_attributes_are_typed(tables, cells, expected, note):
    batch = tables.read_catalog("id,extra\n" + "".join(f'{index},"{cell}"\n' for index, cell in enumerate(cells)))
    assert batch.item_attributes["extra"].to_pylist() == expected
    assert [note in text for text in batch.notes] == ([True] if note else [])


def test_attributes_follow_the_item_key(tables):
    batch = tables.read_catalog("id,name,formed\n1,Low,1993\n2,LOW,\n", item_key="artist")
    assert to_tuples(batch.item_attributes) == [("low", 1993)]


def test_columns_about_users_do_not_become_attributes(tables):
    content = "user,item,tag,email\nann,1,red,ann@a.example\n"
    assert tables.read_catalog(content, content).item_attributes is None


def test_tracks_with_counts_give_track_totals(tables):
    batch = tables.read_batch("user,artist,track,plays\nann,Low,Words,3\nann,LOW,Words,1\nann,Low,Lazy,2\nann,Low,,5\n")
    assert sorted(to_tuples(batch.track_totals)) == [("ann", "low", "Lazy", 2), ("ann", "low", "Words", 4)]
    assert (batch.has_artist_items, sum(batch.interactions["value"].to_pylist())) == (True, 11)


def test_an_arrow_table_is_read_and_left_unmodified():
    events = pa.table(
        {
            "customer": [{"id": 1}, {"id": None}],
            "sku": pa.array(["A", "B"], pa.large_string()),
            "quantity": [Decimal("2.00"), Decimal("1.50")],
            "timestamp": [1706706300, 1706706300],
        }
    )
    products = pa.table(
        {
            "sku": pa.array(["A"], pa.string_view()),
            "tags": pa.array([["red"]], pa.large_list(pa.large_string())),
            "price": [Decimal("1.250")],
            "active": [True],
            "released": [date(2024, 1, 31)],
            "photo": [b"\xff"],
        }
    )
    batch = validate_batch(
        build_batch(TableSource(path=""), ArrowReader(events, "query"), ArrowReader(products, "items"))
    )
    assert to_tuples(batch.interactions) == [("1", "A", 2, datetime(2024, 1, 31, 13, 5))]
    assert to_tuples(batch.items) == [("A", None, None, ["red"])]
    assert to_tuples(batch.item_attributes) == [("A", 1.25, True, datetime(2024, 1, 31))]
    assert batch.notes[0] == "query, row 2: first row skipped (blank user)."
    assert events["timestamp"].to_pylist() == [1706706300] * 2
