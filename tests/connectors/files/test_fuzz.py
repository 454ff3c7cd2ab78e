"""Seeded property tests of the parsers."""

import csv
import io
import json
import random
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

from connectors.errors import SourceError
from tests.connectors.files.test_containers import ORDERS
from tests.connectors.files.test_formats import VARIANTS

LETTERS = "ab0é€ ,;|\t\"'=\\."
TIME_FORMATS = ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S GMT"]
JSON_VALUES = [None, [], {}, [[1]], [{}], {"a": {}}, True, 1e308, -(2**70), "", [None], [1, "a"], float("nan")]
FRAGMENTS = [b'"', b"\n", b"\r", b",", b";", b"\t", b"\0", b"\xff", b"\xc3", b" ", b"-", b"9" * 20, b"{", b"[", b"."]


@pytest.mark.parametrize("seed", range(4))
def test_round_trip(tables, seed):
    rng = random.Random(seed)

    def generate_word(letters=LETTERS):
        return "".join(rng.choices(letters, k=rng.randrange(6))).strip() + "x"

    for _ in range(40):
        delimiter, mark, time_format = rng.choice(",;\t|"), rng.choice(".,"), rng.choice(TIME_FORMATS)
        written = [
            (
                generate_word(),
                generate_word(),
                rng.randrange(-(10**6), 10**6) / 4,
                datetime(2000, 1, 1) + timedelta(seconds=n),
            )
            for n in rng.sample(range(10**9), rng.randrange(1, 20))
        ]
        text = io.StringIO()
        quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=end)
        writer.writerow(["user", "note", "item", "count", "time"])
        for user, item, value, time in written:
            number = f"{value:,.2f}".translate(str.maketrans(".,", ",." if mark == "," else ".,"))
            writer.writerow([user, generate_word(LETTERS + "\n"), item, number, time.strftime(time_format)])
            writer.writerows([[""] * rng.randrange(7)] * (rng.random() < 0.1))
        content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        assert tables.read_rows(content, date_order="mdy" if "/" in time_format else None) == written


@pytest.mark.parametrize("seed", range(4))
def test_corruption_gives_valid_rows_or_a_source_error(tables, seed):
    rng = random.Random(seed)
    for variant in list(VARIANTS.values()) * 4:
        content = bytearray(variant.encode() if isinstance(variant, str) else variant)
        for _ in range(rng.randrange(1, 4)):
            index = rng.randrange(len(content))
            content[index : index + rng.randrange(3)] = rng.choice(FRAGMENTS)
        with suppress(SourceError):
            assert len(tables.read_batch(bytes(content)).interactions) > 0


@pytest.mark.parametrize("settings", [{}, {"wide": True}, {"owner": "ann", "item_key": "artist"}])
def test_json_of_any_shape_gives_valid_rows_or_a_source_error(tables, settings):
    rng = random.Random(0)

    def replace_values(value):
        if rng.random() < 0.08:
            return rng.choice(JSON_VALUES)
        if isinstance(value, dict):
            return {key: replace_values(child) for key, child in value.items()}
        return list(map(replace_values, value)) if isinstance(value, list) else value

    read_count = 0
    for _ in range(60):
        orders = list(map(replace_values, ORDERS))
        for content in (json.dumps(orders), "\n".join(map(json.dumps, orders))):
            with suppress(SourceError):
                read_count += len(tables.read_batch(content, items=content, **settings).interactions) > 0
    assert read_count or settings
