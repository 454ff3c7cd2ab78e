"""Matches the films of a personal export to a catalogue's items, by IMDb id or else by title and year."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from connectors.films.years import split_year
from pipelines.warehouse.film_titles import ALIAS, FULL, PARTIAL, generate_title_keys

ID_MATCH, SAME_YEAR, ADJACENT_YEAR, UNKNOWN_YEAR = range(4)


class CatalogueFilm(NamedTuple):
    item_id: str
    imdb_id: int | None
    title: str
    year: int | None  # used if the title has none


class ExportedFilm(NamedTuple):
    imdb_id: int | None
    title: str | None
    original_title: str | None
    year: int | None
    is_film: bool


class Match(NamedTuple):
    item_id: str
    rank: tuple[int, int]  # (ID_MATCH or how the years agree, the key's specificity); lower is better


class FilmIndex:
    """A catalogue, indexed by IMDb id and by title."""

    def __init__(self, catalogue: Sequence[CatalogueFilm]) -> None:
        self._catalogue = catalogue
        self._item_ids_by_imdb_id: dict[int | None, list[str]] = defaultdict(list)
        for item in catalogue:
            self._item_ids_by_imdb_id[item.imdb_id].append(item.item_id)

    def match_films(self, films: Sequence[ExportedFilm]) -> list[str | None]:
        """Return the item id of each of one export's `films`, or None where no single item fits best.

        An item goes to the film that fits it best, and to neither of two that fit its title equally well.
        """
        matches = [self._find_best_match(film) for film in films]
        match_counts = Counter(filter(None, matches))
        best_ranks = dict(sorted(match_counts, reverse=True))
        accepted_matches = {
            match
            for match, film_count in match_counts.items()
            if match.rank == best_ranks[match.item_id] and (film_count == 1 or match.rank[0] == ID_MATCH)
        }
        return [match.item_id if match and match in accepted_matches else None for match in matches]

    @cached_property
    def _entries_by_key(self) -> dict[str, list[tuple[CatalogueFilm, int | None, int]]]:
        """Each title key's items, with their year and the key's specificity."""
        entries_by_key = defaultdict(list)
        for item in self._catalogue:
            title, year = split_year(item.title)
            for key, specificity in generate_title_keys(title):
                entries_by_key[key].append((item, year or item.year, specificity))
        return entries_by_key

    def _find_best_match(self, film: ExportedFilm) -> Match | None:
        if film.imdb_id is not None and film.imdb_id in self._item_ids_by_imdb_id:
            matches = {Match(item_id, (ID_MATCH, FULL)) for item_id in self._item_ids_by_imdb_id[film.imdb_id]}
        else:
            matches = set(self._generate_title_matches(film)) if film.is_film else set()
        best_rank = min((match.rank for match in matches), default=None)
        best_matches = [match for match in matches if match.rank == best_rank]
        return best_matches[0] if len(best_matches) == 1 else None

    def _generate_title_matches(self, film: ExportedFilm) -> Iterator[Match]:
        """Yield the items that may be `film`.

        On real exports, a part of the exported title, or a weak key with an inexact year, mostly named another film.
        """
        keys = {key for title in (film.title, film.original_title) if title for key in generate_title_keys(title)}
        for key, film_specificity in keys:
            entries = self._entries_by_key.get(key, []) if film_specificity != PARTIAL else []
            for item, year, item_specificity in entries:
                if None not in (film.imdb_id, item.imdb_id):
                    continue  # the ids differ
                specificity = max(film_specificity, item_specificity)
                if year is None or film.year is None:
                    if specificity <= ALIAS and all(other is item or level > ALIAS for other, _, level in entries):
                        yield Match(item.item_id, (UNKNOWN_YEAR, specificity))
                elif year == film.year and (item_specificity != PARTIAL or film_specificity <= ALIAS):
                    yield Match(item.item_id, (SAME_YEAR, specificity))
                elif abs(year - film.year) == 1 and specificity <= ALIAS:
                    yield Match(item.item_id, (ADJACENT_YEAR, specificity))
