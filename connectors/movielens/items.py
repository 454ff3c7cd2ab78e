"""A MovieLens set's titles, years, links and tags. Who gave a tag is not kept."""

from collections import Counter, defaultdict
from datetime import datetime

import pyarrow as pa

from connectors.batch import ITEMS, TAG_TIMES, Batch
from connectors.films.years import split_year
from connectors.movielens.archive import GENRES, MovieLensArchive
from connectors.movielens.settings import MovieLensSource
from connectors.readers.cells import parse_ids, parse_texts
from connectors.readers.table_reader import Field, TableReader
from connectors.readers.times import create_time_field
from connectors.text import decode_entities

GENRE_PLACEHOLDERS = {"(no genres listed)", "unknown"}
YEARS = pa.schema({"item_id": pa.string(), "year": pa.int32()})

# A film's tags, most used first, each with the time of its first use.
UserTags = dict[str, datetime | None]


def read_items(archive: MovieLensArchive, source: MovieLensSource) -> Batch:
    """Return a batch with the set's items, tag_times and item_attributes."""
    titles, genres = _read_films(archive.open_optional_file("movies.csv", "movies.dat", "u.item"))
    urls = _read_urls(archive.open_optional_file("links.csv"))
    user_tags = _read_user_tags(archive.open_optional_file("tags.csv", "tags.dat"), source)
    items, tag_times = [], []
    for item_id in dict.fromkeys([*titles, *urls, *user_tags]):
        tags = genres.get(item_id, [])
        folded_genres = set(map(str.casefold, tags))
        for tag, first_used_at in user_tags.get(item_id, {}).items():
            if tag.casefold() not in folded_genres:
                tags.append(tag)
                if first_used_at:
                    tag_times.append({"item_id": item_id, "tag": tag, "first_used_at": first_used_at})
        items.append({"item_id": item_id, "title": titles.get(item_id), "url": urls.get(item_id), "tags": tags})
    years = [{"item_id": item_id, "year": split_year(title or "")[1]} for item_id, title in titles.items()]
    return Batch(
        items=pa.Table.from_pylist(items, ITEMS),
        tag_times=pa.Table.from_pylist(tag_times, TAG_TIMES),
        item_attributes=pa.Table.from_pylist(years, YEARS) if years else None,
    )


def _read_films(reader: TableReader | None) -> tuple[dict[str, str | None], dict[str, list[str]]]:
    """Return the titles and the genres, by item id."""
    if reader is None:
        return {}, {}
    fields = {column: Field(reader.find_column(column), parse_texts) for column in ["title", "genres", *GENRES]}
    films = _read_by_item(reader.require_rows(), **fields).to_pylist()
    titles = {film["item_id"]: film["title"] and decode_entities(film["title"]) for film in films}
    return titles, {film["item_id"]: _list_genres(film) for film in films}


def _list_genres(film: dict[str, str]) -> list[str]:
    genres = film["genres"].split("|") if film.get("genres") else [name for name in GENRES if film.get(name) == "1"]
    return [genre for genre in dict.fromkeys(genres) if genre not in GENRE_PLACEHOLDERS]


def _read_urls(reader: TableReader | None) -> dict[str, str]:
    if reader is None:
        return {}
    links = _read_by_item(reader, imdb_id=Field(reader.find_column("imdbId"), parse_ids)).drop_null().to_pylist()
    return {link["item_id"]: f"https://www.imdb.com/title/tt{link['imdb_id']:0>7}/" for link in links}


def _read_user_tags(reader: TableReader | None, source: MovieLensSource) -> dict[str, UserTags]:
    """Return each item's tags. Spellings that differ only in case are one tag, in the first of them."""
    if reader is None or not reader.has_rows:
        return {}
    rows = _read_by_item(
        reader,
        tag=Field(reader.find_column("tag"), parse_texts),
        time=create_time_field(reader.find_column("timestamp"), source.date_order),
    )
    rows = rows.filter(rows["tag"].is_valid()).to_pydict()
    use_counts: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[tuple[str, str], str] = {}
    first_times: dict[tuple[str, str], datetime] = {}
    times = rows.get("time") or [None] * len(rows["tag"])
    for item_id, spelling, time in zip(rows["item_id"], rows["tag"], times, strict=True):
        tag = spellings.setdefault((item_id, spelling.casefold()), spelling)
        use_counts[item_id][tag] += 1
        if time:
            first_times[item_id, tag] = min(time, first_times.get((item_id, tag), time))
    return {
        item_id: {tag: first_times.get((item_id, tag)) for tag, _ in counts.most_common()}
        for item_id, counts in use_counts.items()
    }


def _read_by_item(reader: TableReader, **fields: Field) -> pa.Table:
    """Read `fields` and item_id. A row with no item id describes nothing, and is left out."""
    item_ids = Field(reader.find_column("movieId"), lambda column: parse_ids(column).cast(pa.string()))
    rows = reader.read_columns(item_id=item_ids, **fields)
    return rows.filter(rows["item_id"].is_valid())
