"""The exports of particular browsers and services."""

from datetime import datetime
from pathlib import Path

import pytest

from connectors.bookmarks.documents import parse_document
from connectors.bookmarks.html_export import parse_netscape
from connectors.bookmarks.rows import UNREADABLE_DATE
from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError
from tests.connectors.files.helpers import create_zip
from tests.connectors.helpers import list_rows
from tests.fakes.bookmarks import wrap_netscape_entries

SAMPLES = Path(__file__).parent / "bookmark_samples"
FIRST_TIME, SECOND_TIME = datetime(2024, 5, 1, 10), datetime(2024, 5, 2, 10)
BROWSER_EXPORT = wrap_netscape_entries("""
    <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Barre personnelle</H3>
    <DL><p>
        <DT><A HREF="https://a.example/">A</A>
        <DT><H3>Boats &amp; Ships</H3>
        <DD>A description
        <DL><p>
            <DT><H3>Knots</H3>
            <DL><p><DT><A HREF="https://b.example/" TAGS="rope">B</A><DD><dl><dd>A note</dl></DL><p>
            <DT><A HREF="https://c.example/">C</A>
        </DL><p>
    </DL><p>
    <DT><H3>Other bookmarks</H3>
    <DL><p><DT><A HREF="https://d.example/">D</A></DL><p>
""")
SAFARI_EXPORT = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
    <HTML><Title>Bookmarks</Title><H1>Bookmarks</H1>
    <DT><H3 FOLDED>Favorites</H3>
    <DL><p><DT><A HREF="https://a.example/">A</A></DL><p>
    <DT><H3 FOLDED id="com.apple.ReadingList">Leeslijst</H3>
    <DL><p><DT><A HREF="https://b.example/">B</A></DL><p>
    <DT><H3 FOLDED>Boats</H3>
    <DL><p><DT><A HREF="https://c.example/">C</A></DL><p>
    <DT><A HREF="https://d.example/">D</A></HTML>"""
RAINDROP_EXPORT = """id,title,note,excerpt,url,folder,tags,created,cover,highlights,favorite
1,"Knots, tied","Two
lines",,https://a.example/knots,Hobbies / Boats,"rope, how to",2024-05-01T10:00:00.000Z,,,true
2,Tide tables,,,https://b.example/tides,Unsorted,,2024-05-02T10:00:00.000Z,,,false
"""
INSTAPAPER_EXPORT = """URL,Title,Selection,Folder,Timestamp,Tags
https://a.example/knots,Knots,,Sea/Sky,1714557600,"[""rope"",""how to""]"
https://b.example/tides,Tide tables,,Archive,1714644000,[]
"""


def read_batch(path, **settings):
    (batch,) = BookmarksSource(path=str(path), **settings).create_connector().read_partitions({})
    return batch


@pytest.fixture
def read_text(tmp_path):
    def read_content(text, **settings):
        (tmp_path / "export").write_text(text)
        return read_batch(tmp_path / "export", **settings)

    return read_content


@pytest.mark.parametrize(
    ("name", "tags", "is_private"),
    [
        ("pocket.html", [["rope", "boats"], []], True),
        ("pocket.csv", [["rope", "boats"], []], True),
        ("no-doctype.html", [["boats"], ["boats"]], True),
        ("no-closing-dl.html", [["rope", "boats"], ["sea"]], False),
    ],
)
def test_sample(name, tags, is_private):
    batch = read_batch(SAMPLES / name)
    assert list_rows(batch.bookmarks, "item_id", "title", "tags", "saved_at", "is_private") == [
        ("https://a.example/knots", "Knots", tags[0], FIRST_TIME, is_private),
        ("https://b.example/tides", "Tide tables", tags[1], SECOND_TIME, is_private),
    ]
    assert (batch.skipped, "--shared" in batch.notes[-1]) == ({}, is_private)


def test_delicious_json():
    batch = read_batch(SAMPLES / "delicious-export.json")
    assert list_rows(batch.bookmarks, "user_id", "title", "tags", "saved_at") == [
        ("ann", "Knots", ["rope", "boats"], FIRST_TIME)
    ]
    assert (batch.skipped, batch.privacy_flags["is_private"].to_pylist()) == ({"private": 1}, [False, True])


def test_tags_are_split_at_spaces_only_if_no_bookmark_uses_commas(read_text):
    text = (SAMPLES / "space-tags.html").read_text()
    expected = [(["rope", "boats", "howto"], FIRST_TIME), (["boats", "sea"], FIRST_TIME)]
    assert list_rows(read_text(text).bookmarks, "tags", "saved_at") == expected
    assert list_rows(read_text(text.replace("boats sea", "boats,sea")).bookmarks, "tags")[0] == (["rope boats howto"],)


def test_an_unreadable_date_is_counted_and_its_bookmark_kept(read_text):
    batch = read_text((SAMPLES / "space-tags.html").read_text().replace("01/May/2024", "the first"))
    assert (list_rows(batch.bookmarks, "saved_at"), batch.skipped) == ([(FIRST_TIME,), (None,)], {UNREADABLE_DATE: 1})


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (BROWSER_EXPORT, [[], ["rope", "boats & ships", "knots"], ["boats & ships"], []]),
        (SAFARI_EXPORT, [[], [], ["boats"], []]),
    ],
    ids=["browser", "safari"],
)
def test_the_users_own_directories_become_tags_and_a_truncated_export_is_refused(read_text, text, tags):
    assert read_text(text).bookmarks["tags"].to_pylist() == tags
    for size in range(text.rindex("</")):
        with pytest.raises(SourceError):
            parse_document(text[:size].encode(), "export")


@pytest.mark.parametrize(
    ("text", "tags"),
    [(RAINDROP_EXPORT, ["rope", "how to", "hobbies", "boats"]), (INSTAPAPER_EXPORT, ["rope", "how to", "sea/sky"])],
    ids=["raindrop", "instapaper"],
)
def test_csv_export(read_text, text, tags):
    assert list_rows(read_text(text, shared=True).bookmarks, "item_id", "tags", "saved_at", "is_private") == [
        ("https://a.example/knots", tags, FIRST_TIME, False),
        ("https://b.example/tides", [], SECOND_TIME, False),
    ]


def test_text_is_in_nfc_and_padding_is_ignored(read_text):
    batch = read_text("url, title, tags, folder\nhttps://a.example/, Cafe\u0301, [], The\u0301\n")
    assert list_rows(batch.bookmarks, "title", "tags") == [("Caf\u00e9", ["th\u00e9"])]


def test_an_ambiguous_date_in_a_csv_needs_the_option(read_text):
    text = "title;url;time_added\nKnots;https://a.example/;01/05/2024 10:00\n"
    with pytest.raises(SourceError, match=r"line 2.*--date-order"):
        read_text(text)
    assert list_rows(read_text(text, date_order="dmy").bookmarks, "saved_at") == [(FIRST_TIME,)]


def test_shared_does_not_publish_what_is_marked_private(read_text):
    batch = read_text("url,private\nhttps://a.example/,yes\nhttps://b.example/,\n", shared=True)
    assert list_rows(batch.bookmarks, "item_id", "is_private") == [("https://b.example/", False)]


def test_only_the_bookmarks_of_an_archive_are_read(tmp_path):
    members = {
        "Bookmarks.html": SAFARI_EXPORT,
        "part_000000.csv": (SAMPLES / "pocket.csv").read_text(),
        "Passwords.csv": "Title,URL,Password\nBank,https://bank.example/,hunter2\n",
        "archive_browser.html": "<html><body>Index</body></html>",
    }
    (tmp_path / "export.zip").write_bytes(create_zip(members))
    titles = read_batch(tmp_path / "export.zip").bookmarks["title"].to_pylist()
    assert titles == ["A", "B", "C", "D", "Knots", "Tide tables"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((SAMPLES / "pocket.html").read_text().partition("</ul>")[0], "cut off"),
        (wrap_netscape_entries("<DT><H3>A</H3><DL>" * 200), "limit of 100"),
        ("name,value\na,1\n", "no url column"),
        ("title,url\n", "no rows"),
        ("user,url\nann,https://a.example/\n", "--item-key url"),
    ],
    ids=lambda value: value[:20],
)
def test_add_refuses_what_run_would_refuse(project, text, message):
    project.config.with_name("export").write_text(text)
    assert message in project.run_command("add", "data", "bookmarks", "export", exit_code=1).output
    assert not project.config.exists()


def test_the_root_category_of_a_raindrop_export_is_not_a_tag():
    entry = '<DT><A HREF="https://knots.example/" ADD_DATE="1714557600" TAGS="rope,boats">Knots</A>'
    document = parse_netscape(f"<DL><p><DT><H3>Export</H3><DL><p>{entry}</DL><p></DL><p>")
    assert document.bookmarks[0].tags == ["rope", "boats"]
