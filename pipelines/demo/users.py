"""Synthetic users, each of whom prefers one genre."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class SyntheticUser:
    name: str  # the genre and a number, such as jazz-03
    genre_items: list[str]  # about half of the items of that genre
    other_items: list[str]  # two items of other genres


def sample_users(items_by_genre: dict[str, list[str]], user_count: int, seed: int) -> list[SyntheticUser]:
    """Return `user_count` users, assigned to the genres round-robin."""
    random, genres, users = Random(seed), list(items_by_genre), []
    for index in range(user_count):
        genre = genres[index % len(genres)]
        items = items_by_genre[genre]
        other_items = [item for other in genres if other != genre for item in items_by_genre[other]]
        genre_items = random.sample(items, random.randint(len(items) * 2 // 5, len(items) * 3 // 5))
        name = f"{genre}-{index // len(genres) + 1:02}"
        users.append(SyntheticUser(name, genre_items, random.sample(other_items, 2)))
    return users
