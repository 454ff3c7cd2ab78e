"""Synthetic listening to well-known artists: one user's scrobble export, and a community's play counts."""

from pathlib import Path
from random import Random

from pipelines.demo.files import write_csv
from pipelines.demo.users import sample_users

EXAMPLE_USER = "me"
ARTISTS = {
    "jazz": [
        "Miles Davis", "John Coltrane", "Thelonious Monk", "Bill Evans", "Charles Mingus", "Nina Simone",
        "Ella Fitzgerald", "Herbie Hancock", "Duke Ellington", "Chet Baker", "Sonny Rollins", "Art Blakey",
    ],
    "metal": [
        "Black Sabbath", "Iron Maiden", "Metallica", "Motörhead", "Judas Priest", "Slayer", "Opeth",
        "Mastodon", "Gojira", "Megadeth", "Sepultura", "Nightwish",
    ],
    "electronic": [
        "Kraftwerk", "Aphex Twin", "Daft Punk", "Boards of Canada", "Four Tet", "Autechre", "Orbital",
        "Röyksopp", "Burial", "Underworld", "Jon Hopkins", "The Chemical Brothers",
    ],
    "folk": [
        "Joni Mitchell", "Bob Dylan", "Nick Drake", "Leonard Cohen", "Joan Baez", "Fleet Foxes", "Bon Iver",
        "Simon & Garfunkel", "Gillian Welch", "Laura Marling", "Sufjan Stevens", "Woody Guthrie",
    ],
}  # fmt: skip
TRACKS = [
    ("Miles Davis", "So What"),
    ("Miles Davis", "Blue in Green"),
    ("John Coltrane", "Naima"),
    ("Bill Evans", "Peace Piece"),
    ("Nina Simone", "Sinnerman"),
]


def write_sample(directory: Path) -> list[dict[str, str]]:
    random = Random(2)
    counts = [
        (user.name, artist, random.randint(*plays))
        for user in sample_users(ARTISTS, user_count=80, seed=2)
        for artists, plays in ((user.genre_items, (20, 400)), (user.other_items, (1, 5)))
        for artist in artists
    ]
    scrobbles = [(*random.choice(TRACKS), 1_750_000_000 + hour * 3_600) for hour in range(200)]
    write_csv(directory / "scrobbles.csv", ("artist", "track", "uts"), scrobbles)
    write_csv(directory / "listeners.csv", ("user", "artist", "plays"), counts)
    write_csv(directory / "artists.csv", ("artist", "tags"), [(name, tag) for tag in ARTISTS for name in ARTISTS[tag]])
    return [
        {"type": "table", "path": "scrobbles.csv", "item_key": "artist", "owner": EXAMPLE_USER},
        {"type": "table", "path": "listeners.csv", "item_key": "artist", "items": "artists.csv"},
    ]
