import random
import re
from dataclasses import replace
from datetime import datetime

import pytest
from pydantic import ValidationError

from connectors.bookmarks.documents import parse_document
from connectors.bookmarks.rows import build_batch
from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError
from tests.fakes.bookmarks import (
    Post,
    render_api_json,
    render_api_xml,
    render_atom,
    render_feed_json,
    render_netscape,
    render_rss,
    wrap_netscape_entries,
)

FORMATS = [render_netscape, render_api_json, render_api_xml, render_feed_json, render_rss, render_atom]
SAVED_AT = datetime(2024, 5, 1, 10)
POSTS = [
    Post("ann", "https://A.example/x/?z=1&copy=2", "Café <b> & “rock&reggae”", ("Python", "data", ".mine")),
    Post("ann", "https://b.example/", "", ()),
]
ROWS = [
    ("ann", "https://a.example/x?copy=2&z=1", POSTS[0].url, POSTS[0].title, ["python", "data"], SAVED_AT, False),
    ("ann", "https://b.example/", "https://b.example/", None, [], SAVED_AT, False),
]


@pytest.fixture
def read_export(tmp_path):
    def read_content(content, **settings):
        path = tmp_path / "ann.export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return next(BookmarksSource(path=str(path), **settings).create_connector().read_partitions({}))

    return read_content


def get_column(batch, name):
    return batch.bookmarks[name].to_pylist()


@pytest.mark.parametrize("render", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("prefix", ["", "\r\n"])
def test_every_format_gives_the_same_rows_however_it_is_saved(read_export, render, encoding, prefix):
    batch = read_export((prefix + render(POSTS).replace("\n", "\r\n")).encode(encoding), shared=True)
    assert [tuple(row.values()) for row in batch.bookmarks.to_pylist()] == ROWS


def test_an_owner_taken_from_the_files_name_is_pointed_out(read_export):
    assert "belong to the user ann" in read_export(render_netscape(POSTS)).notes[0]
    assert (
        read_export(render_netscape(POSTS), user="me").notes == read_export(render_atom(POSTS), shared=True).notes == []
    )


@pytest.mark.parametrize(("author", "user"), [("ann@a.social", "ann@a.social"), ("ann@a.example (Ann)", "Ann")])
def test_an_rss_author_may_be_an_address(read_export, author, user):
    item = f"<item><link>https://a.example/</link><author>{author}</author></item>"
    assert get_column(read_export(f'<rss version="2.0"><channel>{item}</channel></rss>'), "user_id") == [user]


def test_links_are_not_damaged_by_entities(read_export):
    links = ["?z=1&center=2", "?z=1&amp;center=2", "?z=1&#38;center=2", "?a=1&copy;"]
    batch = read_export(
        wrap_netscape_entries("".join(f'<DT><A HREF="https://a.example/{link}">A</A>' for link in links))
    )
    assert get_column(batch, "url") == ["https://a.example/?z=1&center=2", "https://a.example/?a=1&copy;"]
    assert batch.skipped == {"saved twice": 2}


def test_notes_and_loose_markup_hide_no_bookmark(read_export):
    entries = """<DT><A HREF="https://a.example/">A</A><DD><a href="https://note.example/">see</a> <script>
        <DT><H3>Folder</H3><DL><p><dt>
        <a add_date=5 href='https://b.example/' tags="a>b">B &eacute;
        </a></DL><DT><A HREF="https://c.example/" ICON="x"">C</A>"""
    batch = read_export(wrap_netscape_entries(entries))
    assert get_column(batch, "title") == ["A", "B é", "C"]
    assert get_column(batch, "tags") == [[], ["a>b", "folder"], []]


@pytest.mark.parametrize(
    ("attribute", "time"),
    [(f'ADD_DATE="1714557600{more}"', SAVED_AT) for more in ("", "123", "123456", ".5")]
    + [(attribute, None) for attribute in ("", 'ADD_DATE=""', 'ADD_DATE="0"', 'ADD_DATE="inf"')],
)
def test_add_date(read_export, attribute, time):
    batch = read_export(wrap_netscape_entries(f'<DT><A HREF="https://a.example/" {attribute}>A</A>'))
    assert get_column(batch, "saved_at") == [time]


def test_what_is_skipped_is_counted_by_reason(read_export):
    urls = ["javascript:alert(1)", "place:sort=8", "/relative", "https://a.example/" + "x" * 10_000]
    batch = read_export(
        render_netscape([Post("ann", url) for url in urls] + [Post("ann", "https://p.example", private=True)])
    )
    assert len(batch.bookmarks) == 0
    assert batch.skipped == {"not an http(s) link": 3, "a field over 10,000 characters": 1, "private": 1}


@pytest.mark.parametrize("render", [render_netscape, render_api_json, render_api_xml])
def test_private_rows_stay_out_unless_asked_for(read_export, render):
    content = render([POSTS[0], Post("ann", "https://p.example", private=True)])
    assert get_column(read_export(content), "is_private") == [False]
    assert get_column(read_export(content, include_private=True), "is_private") == [False, True]


def test_a_browsers_export_is_private_to_its_owner(read_export):
    batch = read_export(render_netscape(POSTS, browser=True), user="me")
    assert (get_column(batch, "user_id"), get_column(batch, "is_private")) == (["me", "me"], [True, True])


@pytest.mark.parametrize("render", [render_feed_json, render_rss, render_atom])
def test_a_saved_feed_is_public_only_if_it_has_several_authors(read_export, render):
    assert get_column(read_export(render(POSTS)), "is_private") == [True, True]
    assert get_column(read_export(render([POSTS[0], replace(POSTS[1], user="bob")])), "is_private") == [False, False]


def test_a_link_saved_twice_keeps_all_its_public_tags(read_export):
    posts = [Post("ann", "https://a.example", tags=(tag,), private=tag == "own") for tag in ("own", "a", "b")]
    assert get_column(read_export(render_netscape(posts), include_private=True), "tags") == [["a", "b"]]


def test_no_column_keeps_a_credential(read_export):
    url = "https://ann:hunter2@a.example/?access_token=hunter2&v=1"
    (row,) = read_export(render_netscape([Post("ann", url, title=url)])).bookmarks.to_pylist()
    assert row["item_id"] == row["url"] == row["title"] == "https://a.example/?v=1"


@pytest.mark.parametrize("render", FORMATS)
def test_a_document_cut_off_anywhere_is_refused(render):
    content = render(POSTS).encode()
    for size in range(0, len(content) - 10, 3):
        with pytest.raises(SourceError, match="the-name"):
            parse_document(content[:size], "the-name")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("<!DOCTYPE html><html><body>Oops</body></html>", "it is a web page"),
        ('{"roots": {}}', "export them as HTML"),
        ('[{"name": "x"}]', "no entry has a link"),
        ("[" * 100_000, "nested too deeply"),
        ('<!DOCTYPE posts [<!ENTITY a "<b>">]><posts/>', "XML entities"),
        ('<!-- <posts> --><!DOCTYPE posts [<!ENTITY a "b">]><posts/>', "XML entities"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_bookmarks_is_refused_with_its_cause(read_export, content, cause):
    with pytest.raises(SourceError, match=cause):
        read_export(content)


@pytest.mark.parametrize("render", FORMATS)
def test_damaged_documents_are_read_or_refused_but_never_crash(render):
    rng, outcomes = random.Random(2), set()
    invalid_tokens = [
        *"<>\"'&[]{},\0\n",
        "",
        "null",
        "1e999",
        "9" * 5000,
        "\\ud800",
        "&#xd800;",
        "&#99999999;",
        "<DT><A ",
    ]
    for _ in range(150):
        pieces = re.findall(r"\w+|.", render(POSTS), re.DOTALL)
        for _ in range(rng.randint(1, 3)):
            pieces[rng.randrange(len(pieces))] = rng.choice(invalid_tokens + pieces[:20])
        try:
            document = parse_document("".join(pieces).encode(), "name")
        except SourceError:
            outcomes.add("refused")
        else:
            batch = build_batch(replace(document, owner="ann"), include_private=False, is_shared=False)
            assert len(batch.bookmarks.to_pylist()) + batch.skipped.total() - document.unreadable_date_count == len(
                document.bookmarks
            )
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one of"),
        ({"path": "a", "service": "linkhut"}, "exactly one of"),
        ({"path": "a", "tags": ["b"]}, "need a service"),
        ({"url": "ftp://a.example"}, "starts with http"),
        ({"service": "pinboard-api", "tags": ["a"]}, "whole account"),
        ({"service": "linkhut"}, "a tag or a user"),
        ({"service": "linkhut", "tags": ["a"], "tag_feed": "/t"}, "lacks {tag}"),
        ({"service": "linkhat", "tags": ["a"]}, "no preset"),
        ({"path": "missing.html"}, "no file missing.html"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises((ValidationError, SourceError), match=message):
        BookmarksSource(**settings).create_connector().inspect_source()


def test_a_feeds_name_tells_it_from_others_but_holds_no_secret():
    source = BookmarksSource(url="https://ann:pw@f.example/secret:k/u:ann/?private=k&count=5")
    assert source.name == "bookmarks https://***@f.example/secret:***/u:ann/?private=***&count=5"
