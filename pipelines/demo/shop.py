"""Synthetic orders of a small shop, and its products with prices and stock."""

from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from pipelines.demo.files import write_csv
from pipelines.demo.users import sample_users

EXAMPLE_USER = "coffee-01"
PRICES = {
    "coffee": {
        "Espresso beans": 14, "Hand grinder": 45, "Pour-over dripper": 22, "Paper filters": 5, "Moka pot": 32,
        "Espresso cups": 18, "Gooseneck kettle": 60, "Coffee scale": 35, "Milk frother": 25, "Milk jug": 12,
    },
    "camping": {
        "Tent": 180, "Tent pegs": 9, "Sleeping bag": 95, "Sleeping mat": 55, "Camping stove": 48,
        "Gas canister": 7, "Head torch": 28, "Batteries": 6, "Water bottle": 15, "Water filter": 38,
    },
    "baking": {
        "Bread flour": 4, "Dried yeast": 2, "Proofing basket": 19, "Dough scraper": 6, "Cake tin": 16,
        "Baking paper": 3, "Mixing bowl": 14, "Whisk": 8, "Piping bag": 7, "Piping nozzles": 11,
    },
}  # fmt: skip
OUT_OF_STOCK = {"Moka pot", "Sleeping mat", "Cake tin"}
NAMES = [name for prices in PRICES.values() for name in prices]
SKUS = {name: f"P{number:03}" for number, name in enumerate(NAMES, start=1)}
OTHER_CATEGORY_PROBABILITY = 0.2  # that a customer also places an order outside their own category
FIRST_ORDER_AT = datetime(2025, 1, 1)


def write_sample(directory: Path) -> list[dict[str, str]]:
    random = Random(4)
    order_lines: list[tuple[str, str, str, datetime]] = []
    for user in sample_users({category: list(prices) for category, prices in PRICES.items()}, user_count=90, seed=4):
        for name in user.genre_items[:3] + user.other_items[: int(random.random() < OTHER_CATEGORY_PROBABILITY)]:
            order_id, ordered_at = f"A{len(order_lines)}", FIRST_ORDER_AT + timedelta(hours=random.randrange(8_760))
            companion = NAMES[NAMES.index(name) ^ 1]  # PRICES lists the products in pairs that are used together
            basket = [name, companion] if random.random() < 0.6 else [name]
            order_lines += [(user.name, order_id, SKUS[product], ordered_at) for product in basket]
    products = [
        (SKUS[name], name, category, price, 0 if name in OUT_OF_STOCK else random.randint(1, 50))
        for category, prices in PRICES.items()
        for name, price in prices.items()
    ]
    write_csv(directory / "orders.csv", ("customer_id", "order_id", "sku", "created_at"), order_lines)
    write_csv(directory / "products.csv", ("sku", "name", "category", "price", "stock"), products)
    return [{"type": "table", "path": "orders.csv", "items": "products.csv", "basket": "order_id"}]
