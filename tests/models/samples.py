"""Synthetic data with obvious right answers: taste groups, sequences, trends and repeat purchases."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pipelines.data.interactions import NO_TIME, Interactions
from pipelines.kernels.executor import Executor
from pipelines.models.training import Training, TrainingConfig

TASTE_COUNT, ITEMS_PER_TASTE = 4, 30
START, HOUR, DAY = 1_600_000_000, 3600, 86_400


def get_taste(name):
    """Ids have the form `u2-17` or `i2-05`."""
    return int(name[1])


def generate_taste_rows(user_count=120, liked=(4, 5), disliked=(1, 2), seed=0):
    """Return rows of user, item, rating and time. A user likes 12 items of one taste and dislikes a few others."""
    random, rows = np.random.default_rng(seed), []
    for number in range(user_count):
        taste = number % TASTE_COUNT
        likes = [(taste, item, random.choice(liked)) for item in random.choice(ITEMS_PER_TASTE, 12, replace=False)]
        next_taste = (taste + 1) % TASTE_COUNT
        dislikes = [(next_taste, item, random.choice(disliked)) for item in random.choice(ITEMS_PER_TASTE, 4)]
        times = START + HOUR * random.integers(12, size=16)  # with ties
        rows += [
            (f"u{taste}-{number}", f"i{group}-{item:02}", rating.item(), time.item())
            for (group, item, rating), time in zip(likes + dislikes, times, strict=True)
        ]
    return rows


def generate_sequence_rows(user_count=200, step=HOUR, seed=0):
    """Each user starts somewhere in a cycle of 150 items, and takes most of the following ones in order."""
    random = np.random.default_rng(seed)
    return [
        (f"u{user}", f"i{item % 150:03}", 5, START + step * index)
        for user in range(user_count)
        for index, item in enumerate(random.integers(150) + np.sort(random.choice(45, 36, replace=False)))
    ]


def generate_shop_rows(user_count=260, seed=0):
    """Return rows of user, item and time over 100 days.

    On each visit a user buys their own staple, an item of their taste, and often the item of the season, which changes
    on days 40 and 75.
    """
    random, rows = np.random.default_rng(seed), []
    for number in range(user_count):
        taste, staple = number % TASTE_COUNT, random.integers(20)
        for day in random.choice(100, 10, replace=False).tolist():
            items = [f"staple-{staple}", f"i{taste}-{random.integers(ITEMS_PER_TASTE):02}"]
            season = "spring" if day < 40 else "summer" if day < 75 else "autumn"
            items += [f"{season}-{random.integers(5)}"] * (random.random() < 0.8)
            rows += [(f"u{taste}-{number}", item, START + day * DAY + number) for item in items]
    return rows


def generate_ratings(user_count, item_count, density, seed=0):
    random = np.random.default_rng(seed)
    return random.integers(1, 6, (user_count, item_count)) * (random.random((user_count, item_count)) < density)


def build_training(ratings, times=None, thread_count=1, **config):
    """`ratings` is a users-by-items array in which 0 is no rating, and `times` is in seconds."""
    matrix, unmarked = csr_array(ratings.astype(float)), np.zeros(ratings.shape[1], bool)
    data = Interactions(
        kind="ratings",
        matrix=matrix,
        times=np.full(matrix.nnz, NO_TIME) if times is None else times[ratings != 0] * 1_000_000,
        neutral=2.5,
        lowest=1,
        highest=5,
        is_private=unmarked,
        is_hidden=unmarked,
        tags=pa.array([[]] * len(unmarked), pa.list_(pa.string())),
    )
    return Training(data, TrainingConfig(**config), Executor(thread_count))


def write_bookmarks(project, user, bookmarks):
    """Write an export of (url, title, tags, is_private) tuples, and return its source."""
    link = '<DT><A HREF="{}" TAGS="{}" PRIVATE="{:d}">{}</A>'
    links = "\n".join(link.format(url, tags, is_private, title) for url, title, tags, is_private in bookmarks)
    (project.config.parent / f"{user}.html").write_text(f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL>{links}</DL>")
    return {"type": "bookmarks", "path": f"{user}.html", "user": user, "include_private": True}


def assert_sql_matches_stored_lists(project, user_ids):
    columns = "user_id, rank, item_id, model, because, score, predicted_rating"
    stored = project.run_query(f"SELECT {columns} FROM recommendations WHERE user_id IN ? ORDER BY ALL", user_ids)
    scored = project.run_query(f"SELECT {columns} FROM recommend_to_users(?) ORDER BY ALL", user_ids)
    assert stored
    assert [row[:5] for row in scored] == [row[:5] for row in stored]
    np.testing.assert_allclose(*(np.array([row[5:] for row in rows], float) for rows in (scored, stored)), atol=1e-9)


def get_notes(project):
    [(notes,)] = project.run_query("SELECT notes FROM runs ORDER BY run_id DESC LIMIT 1")
    return "\n".join(notes)
