"""Turns the stored rows of IMDb and Letterboxd exports into interactions with the dataset's items.

It runs on every load, since a change in another source can change the matches.
"""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import INTERACTIONS
from pipelines.common.sql import Connection, execute_script, query_relation, register_tables
from pipelines.warehouse.film_index import CatalogueFilm, ExportedFilm, FilmIndex

MAX_UNMATCHED_FRACTION = 0.1  # of an export's films; above it, the summary suggests a larger catalogue
LARGEST_CATALOGUE_SIZE = 80_000  # only the largest MovieLens sets have more films


class FilmMatches(NamedTuple):
    interactions: dict[str, pa.Table]  # by source name; values are on the source's scale
    notes: list[str]


def match_films(connection: Connection) -> FilmMatches:
    """Match internal.film_ratings to the items of the other sources, and fill the empty table unmatched_items."""
    matches = FilmMatches({}, [])
    ratings = query_relation(connection, "load/film_ratings").to_arrow_table()
    if not len(ratings):
        return matches
    catalogue = list(map(CatalogueFilm._make, execute_script(connection, "load/film_catalogue").fetchall()))
    index = FilmIndex(catalogue)
    for source in ratings["source"].unique().to_pylist():
        rows = ratings.filter(pc.equal(ratings["source"], source))
        films = [ExportedFilm(**row) for row in rows.select(ExportedFilm._fields).to_pylist()]
        rows = rows.append_column("item_id", pa.array(index.match_films(films), pa.string()))
        matched_rows, unmatched_rows = rows.filter(rows["item_id"].is_valid()), rows.filter(rows["item_id"].is_null())
        matches.interactions[source] = matched_rows.select(INTERACTIONS.names).cast(INTERACTIONS)
        matches.notes.append(_describe_matches(source, rows, unmatched_rows, len(catalogue)))
        with register_tables(connection, unmatched_rows=unmatched_rows):
            execute_script(connection, "materialize/unmatched_items")
    return matches


def _describe_matches(source: str, rows: pa.Table, unmatched_rows: pa.Table, catalogue_size: int) -> str:
    summary = f"{source}: {len(rows) - len(unmatched_rows):,} of {len(rows):,} matched."
    if not catalogue_size:
        return f"{summary} The dataset has no films to match: add a MovieLens set to it, such as ml-latest-small."
    if not len(unmatched_rows):
        return summary
    film_count, unmatched_film_count = (table["is_film"].to_numpy().sum() for table in (rows, unmatched_rows))
    summary += " unmatched_items lists the rest"
    if other_count := len(unmatched_rows) - unmatched_film_count:
        summary += f" (series, episodes and games: {other_count:,})"
    if unmatched_film_count > MAX_UNMATCHED_FRACTION * film_count and catalogue_size < LARGEST_CATALOGUE_SIZE:
        return f"{summary}. A larger MovieLens set, such as ml-32m, has more films and newer ones."
    return f"{summary}."
