"""No public view, macro or service shows one user's private rows to another.

Each private row of a random dataset carries a marker that names its owner, in its title, tags and link. Every relation
and macro in the file is queried, so a new one is covered without a change here.
"""

import json
import re
from itertools import product
from random import Random

import pytest

from pipelines.config.loading import load_config
from pipelines.services.errors import NotFoundError
from pipelines.services.query import open_connection
from pipelines.services.search import resolve_item, search_items
from tests.project import Project
from tests.sql.reference import RELATIONS

USERS = ["ann", "bob", "cat", "dan"]
PUBLIC_URLS = [f"https://example.org/page{index}" for index in range(10)]
PRIVATE_URLS = [f"https://example.org/secretlink{index}" for index in range(3)]
# These are documented as complete.
COMPLETE_RELATIONS = {"interactions", "items", "bookmarks"}
# A row of these belongs to the user in its user_id. No other relation may show any marker.
PER_USER_RELATIONS = {"recommendations", "recommended_items"}
MACRO_PARAMETERS = (
    "SELECT function_name, parameters FROM duckdb_functions() WHERE schema_name = 'main' AND NOT internal"
)
OPTIONAL_PARAMETERS = {"n", "tag", "tags", "filters", "ratings"}


def sample_bookmarks(seed):
    """Return each user's Pinboard export. Several users hold one link privately, and others may hold it publicly."""
    random, exports = Random(seed), {}
    for user in USERS:
        urls = random.sample(PUBLIC_URLS, 6)
        public = [
            {"href": url, "description": f"Title {url[-5:]}", "tags": f"topic{random.randrange(3)}", "shared": "yes"}
            for url in urls[:4]
        ]
        marker = f"secretof{user}"
        private = [
            {"href": f"{url}#{marker}", "description": f"Title {marker}", "tags": f"{marker} topic0", "shared": "no"}
            for url in urls[4:] + random.sample(PRIVATE_URLS, 2)
        ]
        exports[user] = public + private
    return exports


def publish_bookmarks(directory, exports, model):
    project, sources = Project(directory), []
    for user, posts in exports.items():
        (directory / f"{user}.json").write_text(json.dumps(posts))
        sources.append({"type": "bookmarks", "path": f"{user}.json", "user": user, "include_private": True})
    project.update_config(*sources, model=model, threads=1)
    project.run_command("run")
    return open_connection(load_config(project.config).get_dataset("data"))


@pytest.fixture(scope="module", params=enumerate(["auto", "item_knn", "user_knn", "tags"]), ids=str)
def datasets(request, tmp_path_factory):
    """Connections to a dataset, and to the same one without the private rows of anyone but ann."""
    seed, model = request.param
    exports = sample_bookmarks(seed)
    reduced = {
        user: [post for post in posts if user == "ann" or post["shared"] == "yes"] for user, posts in exports.items()
    }
    with (
        publish_bookmarks(tmp_path_factory.mktemp("complete"), exports, model) as complete,
        publish_bookmarks(tmp_path_factory.mktemp("reduced"), reduced, model) as without_others,
    ):
        yield complete, without_others


def list_calls(connection):
    """Yield the SQL of each public macro with ann as the viewer, for a range of other arguments."""
    urls = [repr(url) for url in [*PUBLIC_URLS[:3], *PRIVATE_URLS[:2]]]
    arguments = {
        "person": ["'ann'"],
        "user_ids": ["['ann']"],
        "item_ids": [str(PUBLIC_URLS[:2]), str(PRIVATE_URLS)],
        "wanted_item": urls,
        "typed": [urls[0], urls[-1], "'title'", "'secret'", "'secretofbob'"],
    }
    for name, parameters in connection.execute(MACRO_PARAMETERS).fetchall():
        if name in ("user_similarity", "shared_items"):
            choices = [["'ann'"], map(repr, USERS[1:])]
        elif name in ("item_similarity", "shared_users"):
            choices = [urls[::2], urls[1::2]]
        else:
            choices = [arguments[parameter] for parameter in parameters if parameter not in OPTIONAL_PARAMETERS]
        for values in product(*choices):
            yield f"{name}({', '.join(values)})"
        if "tag" in parameters:
            yield f"{name}({', '.join(values)}, tag := 'secretofbob')"


def fetch_rows(connection, source):
    """Return the rows as sorted text, with floats rounded."""
    rows = connection.execute(f"FROM {source}").fetchall()
    return sorted(str([round(cell, 5) if isinstance(cell, float) else cell for cell in row]) for row in rows)


def find_markers(rows):
    return set(re.findall(r"secret(?:link|of[a-z]+)", str(rows)))


def test_relations_show_markers_only_to_their_owners(datasets):
    connection, _ = datasets
    assert len(find_markers(fetch_rows(connection, "bookmarks"))) == len(USERS) + 1
    for name in {name for name, *_ in connection.execute(RELATIONS).fetchall()} - COMPLETE_RELATIONS:
        if name not in PER_USER_RELATIONS:
            assert not find_markers(fetch_rows(connection, name)), name
            continue
        for user in USERS:
            assert find_markers(fetch_rows(connection, f"{name} WHERE user_id = '{user}'")) <= {f"secretof{user}"}, name


def test_macros_do_not_depend_on_other_users_private_rows(datasets):
    complete, without_others = datasets
    row_count = 0
    for call in list_calls(complete):
        rows = fetch_rows(complete, call)
        # Her own private links appear among the reasons of her own results.
        allowed = {"secretofann", "secretlink"} if call.startswith("why_") else {"secretofann"}
        assert find_markers(rows) <= (allowed if "'ann'" in call else set()), call
        assert rows == fetch_rows(without_others, call), call
        row_count += len(rows)
    assert row_count > 30


def test_general_lists_do_not_depend_on_private_rows(datasets):
    complete, without_others = datasets
    names = "popular_items similar_items item_tags top_tags user_history user_activity item_similarities item_weights"
    for source in [*names.split(), "recommendations WHERE user_id = 'ann'", "user_similarities WHERE user_id = 'ann'"]:
        assert fetch_rows(complete, source) == fetch_rows(without_others, source), source


def test_search_finds_no_private_item(datasets):
    connection, _ = datasets
    assert search_items(connection, "title", 99)
    for text in ("secret", "Title secretofann", *PRIVATE_URLS, f"id:{PRIVATE_URLS[0]}"):
        assert search_items(connection, text, 99) == []
        with pytest.raises(NotFoundError):
            resolve_item(connection, text)
