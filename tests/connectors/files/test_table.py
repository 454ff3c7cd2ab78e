"""Columns, kinds, items and scrobble exports."""

from datetime import datetime

import pytest

from connectors.errors import SourceError
from connectors.table import column_names
from connectors.table.settings import TableSource
from tests.conftest import REPOSITORY
from tests.connectors.files.helpers import read_batches, to_tuples

PLAY_TIME = datetime(2021, 1, 31, 12, 34)


def test_rows_come_in_file_order_with_duplicates_and_exact_ids(tables):
    assert tables.read_rows("user,item,rating\n007, b ,4\n7,1.0,3\n007,b,2.5\nNA,null,1\n") == [
        ("007", "b", 4, None),
        ("7", "1", 3, None),
        ("007", "b", 2.5, None),
        ("NA", "null", 1, None),
    ]


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("userId,movieId,rating", "ratings"),
        (" User ID ,ITEM_ID, Stars", "ratings"),
        ("User-ID,ISBN,Book-Rating", "ratings"),
        ("user,artist,plays", "counts"),
        ("userID,artistID,weight", "counts"),
        ("customer_id,sku,quantity", "counts"),
    ],
)
def test_usual_names_determine_columns_and_kind(tables, header, kind):
    content = f"{header}\nann,X,3\n"
    assert tables.create_source(content).create_connector().inspect_source() == kind
    assert tables.read_rows(content) == [("ann", "X", 3, None)]


def test_options_name_columns_in_any_spelling(tables):
    content = "item,What,n\nann,x,3\n"
    assert tables.read_rows(content, user="item", item="what", value="N", kind="counts") == [("ann", "x", 3, None)]


def test_bare_pairs_count_one_each_and_say_what_was_not_used(tables):
    batch = tables.read_batch("user,item,Bewertung\nann,x,3\n")
    assert to_tuples(batch.interactions) == [("ann", "x", 1, None)]
    assert "'Bewertung'" in batch.notes[0]
    assert tables.read_batch("user,item\nann,x\n").notes == []


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("who,what\nann,x\ncustomer,book\nbob,y\n", "up to line 2 was taken for a title"),
        ("user,item,action\nann,x,view\n", "seems to hold event types"),
        ("user,item,plays,last_seen_date\nann,x,1,2024-01-31\n", "pass --time COLUMN"),
        ("user,item\nann,9.78044E+12\nann,1\n", "line 2: first row skipped (id rounded by a spreadsheet)"),
        ("user,item,time\nann,x,35\n", "is read as 1970-01-01"),
        ("user,item,date\nann,x,31/12/68\n", "is read as 2068-12-31"),
        ("uts,artist\n1706706300,Low\n", "belong to the user data"),
    ],
)
def test_a_suspicious_input_gets_a_note(tables, content, note):
    assert note in tables.read_batch(content).notes[0]


def test_a_plain_table_gets_no_note(tables):
    assert tables.read_batch("sep=;\n\nuser;item;time\nann;1E5;2024-01-31\n").notes == []
    assert tables.read_batch("1,1\n2,2\n", user="1", item="2").notes == []


def test_a_last_row_of_totals_is_skipped(tables):
    assert tables.read_batch("user,item,plays\nann,1,3\nTotal,1,3\n").skipped == {"row of totals": 1}
    assert not tables.read_batch("user,item,plays\nsum,1,3\nsum,2,3\n").skipped


def test_a_file_with_no_header_is_addressed_by_number(tables):
    content = "ann\tx\t3\nuser\titem\t4\n"
    assert tables.read_rows(content, user="1", item="2", value="3", kind="ratings") == [
        ("ann", "x", 3, None),
        ("user", "item", 4, None),
    ]
    assert tables.read_rows("user,item\nann,x\n", user="1", item="2") == [("ann", "x", 1, None)]


def test_one_persons_file_takes_an_owner(tables):
    assert tables.read_rows("title,rating\nHeat,4\n", owner="ann") == [("ann", "Heat", 4, None)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("user,item,score\na,b,1\n", {}, "--kind ratings or --kind counts (`kind` in the config)"),
        ("who,item\na,b\n", {}, "it has 'who', 'item'. Pass --user COLUMN (`user` in the config)"),
        ("1,2,3\n4,5,6\n", {}, "with no header, number them: --user 1 --item 2"),
        ("user,item\na,b\n", {"value": "n"}, "has no column 'n', only 'user', 'item'. Correct --value"),
        ("user,item\na,b\n", {"kind": "ratings"}, "Pass --value COLUMN"),
        ("user,item,quantity\na,b,1\n", {"scale": (1, 5)}, "holds counts, which have no scale"),
        ("user,item,item\na,b,c\n", {}, "2 columns named 'item'"),
        ("user,item\na,b\n", {"items": "a,1998\nb,1999\n"}, "items.csv has no column named id"),
        ("", {}, "is empty"),
        ("user,item", {}, "has no rows"),
        ("user,item\n\n,\n", {}, "has no rows"),
        ("word\n", {}, "has no columns"),
        (b"PK\3\4....", {}, "truncated or corrupt"),
        ("user,item\na,b\n".encode("utf-16-le"), {}, "Save the file as UTF-8"),
    ],
)
def test_inspection_rejects_a_source_that_cannot_work(tables, content, options, message):
    with pytest.raises(SourceError) as raised:
        tables.create_source(content, **options).create_connector().inspect_source()
    assert message in str(raised.value)


@pytest.mark.parametrize("method", ["inspect_source", "list_partitions"])
def test_a_missing_file_is_named(tmp_path, method):
    with pytest.raises(SourceError, match=r"gone\.csv does not exist"):
        getattr(TableSource(path=str(tmp_path / "gone.csv")).create_connector(), method)()


def test_files_are_found_from_the_config_directory(tables, tmp_path):
    tables.create_source("user,item\na,b\n", items="id,title\nb,B\n")
    source = TableSource.model_validate({"path": "data.csv", "items": "items.csv"}, context={"directory": tmp_path})
    assert [partition[:2] for partition in source.create_connector().list_partitions()] == [
        ("items", [tmp_path / "items.csv"]),
        ("", [tmp_path / "data.csv"]),
    ]


def test_the_rows_of_an_items_file_are_merged(tables):
    batch = tables.read_catalog(
        items="id,name,url,genres\n1,One,https://me:pw@a.example/?token=t&p=1,a| b|a\n2,,,\n1,,,c\n"
    )
    assert to_tuples(batch.items) == [("1", "One", "https://a.example/?p=1", ["a", "b", "c"]), ("2", None, None, None)]


@pytest.mark.parametrize(
    "items",
    [
        "item,tags\n1,sci fi|noir\n",
        "item,tags\n1,sci fi; noir\n",
        'item,tags\n1,"sci fi, noir"\n',
        "item,tags\n1,\"['sci fi', 'noir']\"\n",
        "item,tag\n1,sci fi\n1,noir\n",
        '{"id": 1, "tags": ["sci fi", "noir"]}\n{"id": 2}\n',
        '{"id": 1, "tags": ["sci fi", "noir"]}\n{"id": "b", "tags": "x"}\n',
    ],
)
def test_tags_are_lists_or_delimited_text(tables, items):
    assert to_tuples(tables.read_catalog(items=items).items)[0] == ("1", None, None, ["sci fi", "noir"])


def test_an_items_file_that_matches_nothing_gets_a_note(tables):
    assert "No id in" in tables.read_catalog(items="id,title\n2,Two\n").notes[0]


def test_artists_are_keyed_by_title(tables):
    batch = tables.read_batch(
        "user,artist_id,plays\nann,1,5\nann,2,6\nbob,Low,7\n", items="id,name\n1,Björk\n2,BJÖRK\n", item_key="artist"
    )
    assert [row[:3] for row in to_tuples(batch.interactions)] == [
        ("ann", "björk", 5),
        ("ann", "björk", 6),
        ("bob", "low", 7),
    ]
    assert [row[:2] for row in to_tuples(batch.items)] == [("björk", "Björk"), ("low", "Low")]


def test_links_are_keyed_and_the_rest_counted(tables):
    content = "user,url,title\nann,https://me:pw@A.example/x/?utm_source=y,X\neve,javascript:f(),F\n"
    batch = tables.read_batch(content, item_key="url")
    assert to_tuples(batch.interactions) == [("ann", "https://a.example/x", 1, None)]
    assert to_tuples(batch.items) == [("https://a.example/x", "X", "https://A.example/x/?utm_source=y", None)]
    assert batch.skipped == {"not a web link": 1}


def test_no_password_reaches_an_id_or_an_error(tables):
    assert tables.read_rows("user,url\nann,https://me:pw@a.example/\n")[0][1] == "https://a.example/"
    assert "pw" not in tables.get_error("user,url\nann,https://me:pw@a.example/,extra\n")
    assert "pw" not in tables.get_error("ann,https://me:pw@a.example/\nbob,https://b.example/\n")


@pytest.mark.parametrize(
    "content",
    [
        "uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n"
        '1612096440,"31 Jan 2021, 12:34",The Film,,A,,Time,\n'
        '3,"01 Jan 1970, 00:00",Low,,,,Words,\n,,Low,,,,Words,\n',
        "The Film,Artist,Time,31 Jan 2021 12:34\nLow,,Words,01 Jan 1970 00:00\nLow,,Words,\n",
        "Artist;Album;AlbumId;Track;Date#ann\nThe Film;A;;Time;1612096440000\nLow;;;Words;0\nLow;;;Words;\n",
        "endTime,artistName,trackName\n2021-01-31 12:34,The Film,Time\n,Low,Words\n,Low,Words\n",
    ],
)
def test_a_scrobble_export_gives_plays(tables, content):
    batch = tables.read_batch(content, name="ann.csv")
    assert to_tuples(batch.plays) == [("ann", "the film", "Time", PLAY_TIME), *[("ann", "low", "Words", None)] * 2]
    assert [row[:2] for row in to_tuples(batch.items)] == [("the film", "The Film"), ("low", "Low")]
    assert len(batch.interactions) == 0
    assert all("belong to the user ann" in note for note in batch.notes)


def test_plays_belong_to_the_user_column_or_the_owner(tables):
    assert to_tuples(tables.read_batch("user,artist,time\nbob,Low,1612096440\n").plays) == [
        ("bob", "low", None, PLAY_TIME)
    ]
    assert to_tuples(tables.read_batch("artist,time\nLow,1612096440\n", owner="Eve").plays) == [
        ("Eve", "low", None, PLAY_TIME)
    ]


def read_real_data(directory, path, items=None):
    return read_batches(TableSource(path=str(directory / path), items=items and str(directory / items)))


def test_critics(real_data):
    interactions = to_tuples(read_real_data(real_data, "critics/ratings.csv")[""].interactions)
    assert (len(interactions), interactions[0]) == (35, ("Lisa Rose", "Lady in the Water", 2.5, None))


def test_hetrec(real_data):
    batches = read_real_data(real_data / "hetrec2011-lastfm-2k", "user_artists.dat", "artists.dat")
    titles = {row[0]: row[1] for row in to_tuples(batches["items"].items)}
    assert (len(batches[""].interactions), len(titles)) == (92_834, 17_632)
    assert (titles["1686"], titles["2906"]) == ('"Weird Al" Yankovic', "Royce da 5'9\"")


def test_citeulike(real_data):
    batches = read_real_data(real_data / "citeulike-a", "bookmarks.csv", "items.csv")
    assert (len(batches[""].interactions), len(batches["items"].items)) == (204_986, 16_980)
    assert batches["items"].items["tags"][0].as_py()[:2] == ["dissertation", "metabolism"]


def test_the_docs_list_every_usual_column_name():
    page = (REPOSITORY / "docs/sources/table.md").read_text(encoding="utf-8")
    roles = ["USERS", "ITEMS", "VALUES", "TIMES", "TRACKS", "EVENTS", "BASKETS", "TAGS"]
    assert [name for role in roles for name in getattr(column_names, role) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("content", ["# A graph\n# From\tTo\n1\t2\n", "% bipartite, weighted\n% 1 1 1\n1 2\n"])
def test_comments_above_a_table_with_no_header_are_not_rows(tables, content):
    assert tables.read_rows(content, user="1", item="2") == [("1", "2", 1, None)]


@pytest.mark.parametrize(
    "content",
    [
        '{"reviewerID": "U", "asin": "B", "overall": 2.0}\n',
        '{"user_id": "U", "asin": "B", "parent_asin": "P", "rating": 2.0, "title": "Broke", "text": "..."}\n',
        "customer_id\tproduct_id\tstar_rating\nU\tB\t2\n",
    ],
)
def test_amazon_reviews_give_ratings_and_no_headlines(tables, content):
    batch = tables.read_batch(content)
    assert (batch.interactions["value"].to_pylist(), batch.scale.highest, len(batch.items)) == ([2], 5, 0)
