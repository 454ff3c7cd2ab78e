import hashlib
from datetime import datetime
from functools import partial

import pytest
import responses

from connectors.errors import SourceError
from connectors.movielens.download import GROUPLENS_URL
from connectors.movielens.settings import MovieLensSource
from tests.connectors.files.helpers import create_zip
from tests.connectors.helpers import add_prefix, create_connector, list_rows, read_batch, write_files

RATINGS = [("1", "10", 4, datetime(2001, 9, 9, 1, 46, 40)), ("2", "20", 5, datetime(2001, 9, 9, 1, 46, 41))]
CSV = {
    "ratings.csv": "userId,movieId,rating,timestamp\r\n1,10,4.0,1000000000\r\n2,20,5.0,1000000001\r\n",
    "movies.csv": 'movieId,title,genres\n10,"""Léo"": Night, The (1994) ",Action|Drama\n20,B,(no genres listed)\n',
    "tags.csv": "userId,movieId,tag,timestamp\n1,10,slow,1000000001\n1,10,drama,1000000001\n"
    "1,10,Paris,1000000009\n2,10,paris,1000000005\n2,20,,1000000001\n",
    "links.csv": "movieId,imdbId,tmdbId\n10,0012345,\n20,,7\n",
}
DAT = {
    "ratings.dat": "1::10::4::1000000000\n2::20::5::1000000001\n",
    "movies.dat": '10::"Léo": Night, The (1994)::Action|Drama\n20::&#66;::(no genres listed)\n'.encode("latin-1"),
    "tags.dat": "1::10::slow::1\n1::10::Paris::1\n2::10::paris::1\n",
}
ML_100K = {
    "u.data": "1\t10\t4\t1000000000\n2\t20\t5\t1000000001\n",
    "u.item": f'10|"Léo": Night, The (1994)||||0|1{"|0" * 6}|1{"|0" * 10}\n20|B||||1{"|0" * 18}\n'.encode("latin-1"),
    "u1.base": "9\t9\t1\t1\n",
}

connect_set = partial(create_connector, MovieLensSource)


def read_directory(directory, files, **options):
    write_files(directory, files)
    return read_batch(connect_set(directory, ".", **options))


@pytest.mark.parametrize("path", ["set.zip", "flat.zip", "a [b]*", "a [b]*/ml-x"])
@pytest.mark.parametrize(
    ("files", "url", "user_tags"),
    [
        (CSV, "https://www.imdb.com/title/tt0012345/", ["Paris", "slow"]),
        (DAT, None, ["Paris", "slow"]),
        (ML_100K, None, []),
    ],
)
def test_every_layout_is_read_from_a_zip_or_a_directory(tmp_path, path, files, url, user_tags):
    write_files(tmp_path, {"set.zip": create_zip(add_prefix(files, "ml-x")), "flat.zip": create_zip(files)})
    write_files(tmp_path / "a [b]*" / "ml-x", files)
    connector = connect_set(tmp_path, path)
    batch = read_batch(connector)
    assert (connector.inspect_source(), batch.scale) == ("ratings", (0, 5, 2.5))
    assert list_rows(batch.interactions) == RATINGS
    assert list_rows(batch.items) == [
        ("10", '"Léo": Night, The (1994)', url, ["Action", "Drama", *user_tags]),
        ("20", "B", None, []),
    ]
    assert batch.item_attributes.to_pydict() == {"item_id": ["10", "20"], "year": [1994, None]}


def test_a_user_tag_has_the_time_of_its_first_use_and_a_genre_has_none(tmp_path):
    assert list_rows(read_directory(tmp_path, CSV).tag_times) == [
        ("10", "Paris", datetime(2001, 9, 9, 1, 46, 45)),
        ("10", "slow", datetime(2001, 9, 9, 1, 46, 41)),
    ]


def test_the_partition_lists_exactly_the_files_that_are_read(tmp_path):
    write_files(tmp_path, ML_100K)
    [partition] = connect_set(tmp_path, ".").list_partitions()
    assert partition.paths == [tmp_path / "u.data", tmp_path / "u.item"]


def test_a_lone_ratings_file_saved_by_a_spreadsheet_is_read(tmp_path):
    content = "My copy\nUser ID;Movie ID;Rating;Timestamp\n1;10;3,5;09.09.2001 01:46:40\n;;;\n".encode("utf-16")
    batch = read_directory(tmp_path, {"ratings.csv": content, "tags.csv": "userId,movieId,tag,timestamp\n"})
    assert (list_rows(batch.interactions), len(batch.items)) == ([("1", "10", 3.5, RATINGS[0][3])], 0)


def test_an_outlier_is_skipped_with_its_line_and_an_unrated_marker_is_null(tmp_path):
    ratings = [1 + index % 5 for index in range(300)] + [55, -1]
    lines = "".join(f"{user}\t10\t{rating}\t1000000000\n" for user, rating in enumerate(ratings))
    batch = read_directory(tmp_path, {"u.data": lines}, unrated=[-1])
    assert (batch.scale, batch.skipped.total()) == ((0, 5, 2.5), 1)
    assert "u.data, line 301" in batch.notes[0]
    assert batch.interactions["value"].to_pylist() == [*ratings[:300], None]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README": "x"}, "is not a MovieLens set"),
        ({"a/u.data": "", "b/ratings.dat": ""}, r"several data sets \(a, b\)"),
        ({"u.data": ""}, "u.data has no rows"),
        ({"ratings.csv": "a,b\n1,2\n"}, "or `table` source"),
        ({"ratings.dat": "1::2::3::4\n1::2\n"}, "ratings.dat, line 2: expected 4 fields but found 2 in '1::2'"),
        ({"u.data": "1\t2\t3\t4\n1\t2\tx\t4\n"}, "u.data, line 2: rating 'x' is not a number"),
        ({"u.data": "\t2\t3\t4\n"}, "u.data"),
        (CSV | {"movies.csv": "movieId,title,genres\n1,A, The,Drama\n"}, "movies.csv, line 2: expected 3"),
    ],
)
def test_a_malformed_set_is_rejected(tmp_path, files, message):
    with pytest.raises(SourceError, match=message):
        read_directory(tmp_path, files)


def test_a_single_csv_file_is_referred_to_the_table_source(tmp_path):
    write_files(tmp_path, {"mine.csv": "user,item\nann,x\n"})
    with pytest.raises(SourceError, match="as a `table` source"):
        connect_set(tmp_path, "mine.csv").inspect_source()


def test_a_corrupt_zip_is_rejected(tmp_path):
    content = create_zip(add_prefix(CSV, "ml-x"))
    for corrupt_content in (content[:-30], content[:60] + b"????" + content[64:]):
        write_files(tmp_path, {"set.zip": corrupt_content})
        with pytest.raises(SourceError, match="truncated or corrupt"):
            read_batch(connect_set(tmp_path, "set.zip"))


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    with pytest.raises(SourceError, match=r"ml-2m does not exist.*ml-100k, ml-1m"):
        connect_set(tmp_path, "ml-2m").inspect_source()


@responses.activate
@pytest.mark.parametrize("checksum", ["MD5 (ml-latest-small.zip) = {}\n", "{}  ml-latest-small.zip\n"])
@pytest.mark.parametrize("url", [None, "https://mirror.example/", "https://mirror.example/ml-latest-small.zip"])
def test_a_name_is_downloaded_once(tmp_path, checksum, url):
    content, connector = create_zip(CSV), connect_set(tmp_path, "ml-latest-small", url=url)
    address = ("https://mirror.example/" if url else GROUPLENS_URL) + "ml-latest-small.zip"
    responses.get(address, content)
    responses.get(f"{address}.md5", checksum.format(hashlib.md5(content).hexdigest()))
    assert (connector.inspect_source(), len(responses.calls)) == ("ratings", 0)
    assert connector.list_partitions()[0].paths == [tmp_path / ".tastebud" / "downloads" / "ml-latest-small.zip"]
    assert (list_rows(read_batch(connector).interactions), len(responses.calls)) == (RATINGS, 2)


@responses.activate
@pytest.mark.parametrize(
    ("name", "response", "checksum", "message"),
    [
        ("ml-1m", {"body": create_zip(DAT)}, None, "not c4d9eecfca2ab87c1945afe126590906"),
        ("ml-latest", {"body": create_zip(CSV)}, "0" * 32, "not 0000"),
        ("ml-latest", {"body": "<html>"}, None, "is not a zip"),
        ("ml-latest", {"status": 404}, None, "HTTP 404.*--url"),
    ],
    ids=["built-in checksum", "published checksum", "not a zip", "not found"],
)
def test_a_failed_download_is_not_kept(tmp_path, name, response, checksum, message):
    responses.get(f"{GROUPLENS_URL}{name}.zip", **response)
    responses.get(f"{GROUPLENS_URL}{name}.zip.md5", checksum or "", status=200 if checksum else 404)
    with pytest.raises(SourceError, match=message):
        connect_set(tmp_path, name).list_partitions()
    assert [path for path in tmp_path.rglob("ml-*") if path.suffix != ".lock"] == []


def test_ml_latest_small_is_read_in_full(real_data):
    batch = read_batch(connect_set(real_data, "ml-latest-small.zip"))
    assert (len(batch.interactions), len(batch.items)) == (100_836, 9_742)
    assert batch.item_attributes["year"].null_count == 12
    assert list_rows(batch.items[:1]) == [
        (
            "1",
            "Toy Story (1995)",
            "https://www.imdb.com/title/tt0114709/",
            ["Adventure", "Animation", "Children", "Comedy", "Fantasy", "pixar", "fun"],
        )
    ]
