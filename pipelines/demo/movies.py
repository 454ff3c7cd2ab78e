"""Synthetic ratings of well-known films, in the MovieLens format."""

from pathlib import Path
from random import Random

from pipelines.demo.files import write_csv
from pipelines.demo.users import sample_users

EXAMPLE_USER = "1"
FILMS = {
    "Sci-Fi": [
        "Alien (1979)", "Blade Runner (1982)", "Matrix, The (1999)", "Arrival (2016)", "Interstellar (2014)",
        "Terminator, The (1984)", "Solaris (1972)", "Moon (2009)", "Gattaca (1997)", "Ex Machina (2015)",
        "Dune (2021)", "Contact (1997)",
    ],
    "Animation": [
        "Toy Story (1995)", "Spirited Away (2001)", "Up (2009)", "Finding Nemo (2003)", "Ratatouille (2007)",
        "My Neighbor Totoro (1988)", "Coco (2017)", "Shrek (2001)", "Iron Giant, The (1999)", "Coraline (2009)",
        "Lion King, The (1994)", "Inside Out (2015)",
    ],
    "Crime": [
        "Godfather, The (1972)", "Heat (1995)", "Goodfellas (1990)", "Fargo (1996)", "Chinatown (1974)",
        "Pulp Fiction (1994)", "Zodiac (2007)", "Departed, The (2006)", "City of God (2002)", "Casino (1995)",
        "Reservoir Dogs (1992)", "L.A. Confidential (1997)",
    ],
    "Romance": [
        "Casablanca (1942)", "Amélie (2001)", "Before Sunrise (1995)", "Notting Hill (1999)", "Carol (2015)",
        "Roman Holiday (1953)", "La La Land (2016)", "Pride & Prejudice (2005)", "Moonstruck (1987)",
        "In the Mood for Love (2000)", "Past Lives (2023)", "When Harry Met Sally... (1989)",
    ],
}  # fmt: skip


def write_sample(directory: Path) -> list[dict[str, str]]:
    random = Random(1)
    films = [(title, genre) for genre, titles in FILMS.items() for title in titles]
    ids = {title: number for number, (title, _) in enumerate(films, start=1)}
    ratings = [
        (user_id, ids[title], random.choice(stars), random.randrange(1_600_000_000, 1_750_000_000))
        for user_id, user in enumerate(sample_users(FILMS, user_count=120, seed=1), start=1)
        for titles, stars in ((user.genre_items, (3.5, 4, 4.5, 5)), (user.other_items, (1, 2, 2.5, 3.5)))
        for title in titles
    ]
    films_directory = directory / "films"
    films_directory.mkdir(exist_ok=True)
    movies = [(ids[title], title, genre) for title, genre in films]
    write_csv(films_directory / "movies.csv", ("movieId", "title", "genres"), movies)
    write_csv(films_directory / "ratings.csv", ("userId", "movieId", "rating", "timestamp"), ratings)
    return [{"type": "movielens", "path": films_directory.name}]
