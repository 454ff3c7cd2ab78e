import random

import pytest

from pipelines.warehouse.film_index import CatalogueFilm, ExportedFilm, FilmIndex


def create_film(title, year, *, imdb_id=None, original_title=None, is_film=True):
    return ExportedFilm(imdb_id, title, original_title, year, is_film)


def match_films(catalogue, *films):
    """Match `films` to `catalogue`, whose entries are a title, which is also the item id, or (title, IMDb id)."""
    entries = [(entry, None) if isinstance(entry, str) else entry for entry in catalogue]
    return FilmIndex([CatalogueFilm(title, imdb_id, title, None) for title, imdb_id in entries]).match_films(films)


@pytest.mark.parametrize(
    ("catalogue_title", "title", "year"),
    [
        ("Marsh, The (1999)", "The Marsh", 1999),
        ("Marsh, The (1999)", "Marsh", 1999),
        ("Marsh (1999)", "The Marsh", 1999),
        ("Marsh, The (1999)", "The Marsh", 2000),
        ("Marsh, The (1999)", "the marsh", 1998),
        ("Hiver, L' (1960)", "L\u2019Hiver", 1960),
        ("Paper Moons (Lunes de papier, Les) (2010)", "Les Lunes de papier", 2010),
        ("Nine (a.k.a. N1ne) (1995) (V)", "N1ne", 1995),
        ("Cafe Lodz (2001)", "Cafe\u0301 Łódź", 2001),
        ("Salt & Steel (2001)", "Salt and Steel", 2001),
        ("Glass-Valley II (2001)", "Glass Valley: Part 2", 2001),
        ("Orbit³ (1992)", "Orbit 3", 1992),
        ("Four Harbors (1993)", "4 Harbours", 1993),
        ("(30) Nights (2009)", "(30) Nights", 2009),
        ("Owl: Or (The Long Night) (2014)", "Owl or (The Long Night)", 2014),
        ("Summer (1984) (2018)", "Summer (1984)", 2018),
        ("$ (1971)", "$", 1971),
        ("Sky Saga: Episode IV - First Light (1977)", "Sky Saga", 1977),
        ("Sky Saga: Episode V - The Long Dark (1980)", "The Long Dark", 1980),
        ("Sky Saga: Episode VII - New Dawn (2015)", "Sky Saga: New Dawn", 2015),
        ("Thaw 2: The Flood (2006)", "Thaw: The Flood", 2006),
        ("Night Orchard", "Night Orchard", 2016),
        ("Night Orchard (2016)", "Night Orchard", None),
    ],
)
def test_another_spelling_of_a_title_matches(catalogue_title, title, year):
    assert match_films([catalogue_title, "Other (1999)"], create_film(title, year)) == [catalogue_title]


@pytest.mark.parametrize(
    ("catalogue", "title", "year"),
    [
        (["Marsh (1999)"], "Marsh", 2001),
        (["Marsh (1999)", "Marsh (2001)"], "Marsh", 2000),
        (["Marsh (1999)", "Marsh (Marais) (1999)"], "Marsh", 1999),
        (["Marsh (1999)", "Marsh (2020)"], "Marsh", None),
        (["Marsh", "Marsh (1960)"], "Marsh", 1999),
        (["Marsh (1999)"], "The Marsh", 2000),
        (["Marsh (1999)"], "Marsh 2", 2000),
        (["Marsh (1999)"], "Marsh: Behind the Scenes", 1999),
        (["Marsh: The Return (2000)"], "Marsh", 1999),
        (["Marsh: One Way (1999)", "Marsh: Another Way (1999)"], "Marsh", 1999),
        (["$ (1971)"], "!", 1971),
    ],
)
def test_a_doubtful_title_matches_nothing(catalogue, title, year):
    assert match_films(catalogue, create_film(title, year)) == [None]


def test_the_exact_year_and_then_the_full_title_decide():
    catalogue = ["Marsh (1999)", "Marsh, The (1999)", "Marsh (2000)", "Marsh: Origins (2000)"]
    films = [create_film("Marsh", 1999), create_film("The Marsh", 1999), create_film("Marsh", 2000)]
    assert match_films(catalogue, *films) == catalogue[:3]


def test_the_original_title_matches():
    film = create_film("Paper Moons", 2010, original_title="Lunes de papier")
    assert match_films(["Lunes de papier (2010)"], film) == ["Lunes de papier (2010)"]


def test_an_imdb_id_outranks_the_title_and_a_different_id_rules_a_title_out():
    catalogue = [("Working Title (2017)", 1), ("Marsh (1999)", 2), "Orchard (1999)"]
    films = [
        create_film(title, 1999, imdb_id=imdb_id) for title, imdb_id in [("Marsh", 1), ("Marsh", 3), ("Orchard", 4)]
    ]
    assert match_films(catalogue, *films) == ["Working Title (2017)", None, "Orchard (1999)"]


def test_an_episode_matches_only_by_id():
    films = [create_film("Marsh", 1999, imdb_id=imdb_id, is_film=False) for imdb_id in (1, 2)]
    assert match_films(["Marsh (1999)", ("Special (1999)", 2)], *films) == [None, "Special (1999)"]


def test_two_films_of_an_export_never_share_an_item_by_title():
    assert match_films(["Marsh (1999)"], create_film("Marsh", 2000), create_film("Marsh", 1999)) == [
        None,
        "Marsh (1999)",
    ]
    assert match_films(["Marsh (1999)"], create_film("Marsh", 1999), create_film("Marsh", 1999)) == [None, None]


def test_matches_do_not_depend_on_the_order_of_either_side():
    generator = random.Random(0)
    words = ["Marsh", "The", "Owl", "II", "(", ")", ":", "-", ", The", "é", "&", " "]

    def generate_title():
        return " ".join(generator.choices(words, k=generator.randint(1, 4)))

    catalogue = list({f"{generate_title()} ({generator.randint(1990, 1999)})": None for _ in range(400)})
    films = [create_film(generate_title(), generator.randint(1990, 1999)) for _ in range(400)]
    item_ids = match_films(catalogue, *films)
    assert match_films(catalogue[::-1], *films[::-1]) == item_ids[::-1]
    matched_ids = list(filter(None, item_ids))
    assert len(set(matched_ids)) == len(matched_ids) > 20
