"""The JSON API gives what the command gives, and refuses bad requests as JSON."""

import pytest
from jsonschema import validate

pytestmark = pytest.mark.xdist_group("web")


def assert_same_rows(items, expected_rows):
    assert expected_rows
    expected = [{key.removeprefix("other_"): value for key, value in row.items()} for row in expected_rows]
    assert items == [pytest.approx(row, abs=1e-5) for row in expected]


@pytest.mark.parametrize(
    ("dataset", "endpoint", "parameters", "arguments"),
    [
        ("movies", "recommendations", {"user_id": 7}, "recommend 7"),
        ("movies", "recommendations", {"user_id": 7, "n": 3}, "recommend 7 -n 3"),
        ("movies", "recommendations", {"user_id": 7, "n": 30}, "recommend 7 -n 30"),
        ("movies", "recommendations", {"user_id": "nobody"}, "recommend nobody"),
        (
            "movies",
            "recommendations",
            {"like": [1, 13], "tag": "crime"},
            "recommend --like id:1 --like id:13 --tag crime",
        ),
        ("shop", "recommendations", {"user_id": 2}, "recommend 2"),
        (
            "shop",
            "recommendations",
            {"user_id": 2, "tag": ["odd", "first"], "filter": ["price>3", "price<20"]},
            "recommend 2 --tag odd --tag first --filter price>3 --filter price<20",
        ),
        ("movies", "similar-items", {"item_id": 1, "n": 4}, "similar --item id:1 -n 4"),
        ("movies", "similar-users", {"user_id": 1, "n": 4}, "similar --user 1 -n 4"),
    ],
)
def test_a_list_equals_the_commands(site, server, dataset, endpoint, parameters, arguments):
    command, *options = arguments.split()
    expected_rows = site.read_json(command, dataset, *options)
    for _ in range(2):  # the first request for a list starts loading what later ones read from memory
        assert_same_rows(server.get_json(dataset, endpoint, **parameters)["items"], expected_rows)


def test_bought_together(site, server):
    expected = site.run_query(
        "SELECT other_item_id, baskets FROM bought_together WHERE item_id = '6' AND rank <= 3", dataset="shop"
    )
    items = server.get_json("shop", "bought-together", item_id=6, n=3)["items"]
    assert [(item["item_id"], item["baskets"]) for item in items] == expected
    assert items[0]["item_id"] == "hp0"
    assert "no baskets" in server.get_json("movies", "bought-together", item_id=1)["notes"][0]


def test_responses_match_the_openapi_description(server):
    description = server.send_request("/api/openapi.json").json()
    requests = {
        "recommendations": {"user_id": 1},
        "similar-items": {"item_id": 6},
        "similar-users": {"user_id": 1},
        "bought-together": {"item_id": 6},
        "status": {},
    }
    assert {path.rpartition("/")[2] for path in description["paths"]} == {*requests, "dismissals"}
    for endpoint, parameters in requests.items():
        operation = description["paths"][f"/api/datasets/{{dataset}}/{endpoint}"]["get"]
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        content = server.get_json("shop", endpoint, **parameters)
        validate(content, schema | {"components": description["components"]})
        assert {parameter["name"] for parameter in operation["parameters"]} >= {"dataset", *parameters}
        assert content["items"]
        assert content["published_at"].endswith("Z")


def test_a_dismissal_applies_at_once_and_can_be_undone(server):
    def list_item_ids():
        return [item["item_id"] for item in server.get_json("movies", "recommendations", user_id=9)["items"]]

    original = list_item_ids()
    body = {"user_id": 9, "item_id": original[0]}
    assert server.send_request("/api/datasets/movies/dismissals", "POST", body).json()["is_dismissed"]
    refilled = list_item_ids()
    assert refilled[:-1] == original[1:]
    server.send_request("/api/datasets/movies/dismissals", "POST", body | {"undo": True})
    assert list_item_ids() == original


@pytest.mark.parametrize(
    ("path", "status_code", "message"),
    [
        ("shop/recommendations", 422, "either user_id or like"),
        ("shop/recommendations?user_id=1&like=1", 422, "either user_id or like"),
        ("shop/recommendations?user_id=1&n=0", 422, "query.n"),
        ("shop/recommendations?user_id=1&n=1001", 422, "1000"),
        ("shop/recommendations?user_id=1&tags=odd", 422, "query.tags"),
        (f"shop/recommendations?user_id={'x' * 2001}", 422, "2000 characters"),
        (f"shop/recommendations?{'like=1&' * 101}", 422, "100 items"),
        ("shop/recommendations?user_id=1&filter=cost>1", 422, "Attributes: price"),
        ("shop/recommendations?user_id=1&filter=price>1%20OR%20true", 422, "takes a number"),
        ("shop/recommendations?like=emma", 404, "emma"),
        ("shop/similar-items?item_id=emma", 404, "emma"),
        ("shop/similar-users?user_id=nobody", 404, "nobody"),
        ("links/similar-items?item_id=https://example.org/diary", 404, "No item"),
        ("links/recommendations?like=https://example.org/diary", 404, "No item"),
        ("shops/status", 404, "Did you mean shop?"),
        ("shop/unknown", 404, "Not Found"),
        ("shop/dismissals", 405, "Not Allowed"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_an_error_is_json_that_names_the_cause(server, path, status_code, message):
    response = server.send_request(f"/api/datasets/{path}")
    assert response.status_code == status_code
    assert message in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status_code"),
    [({"user_id": 1}, 422), ([], 422), ({"user_id": "nobody", "item_id": 1}, 404), ({"user_id": "x" * 20_000}, 413)],
    ids=["no item", "no object", "unknown user", "too large"],
)
def test_a_bad_dismissal_is_refused(server, body, status_code):
    response = server.send_request("/api/datasets/shop/dismissals", "POST", body)
    assert response.status_code == status_code
    assert response.json()["detail"]
