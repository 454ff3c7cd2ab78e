import base64
import random
import re
import uuid

import pytest

from connectors.keys import _normalize_any_url, normalize_artist, normalize_url
from connectors.redact import (
    CREDENTIAL_HINT,
    describe_address,
    has_secret,
    redact_address,
    redact_secrets,
    strip_credentials,
)


def test_an_artist_is_known_by_name_whatever_its_case_spacing_or_form():
    assert normalize_artist("  SIGUR  Ro\u0301s ") == normalize_artist("Sigur\u00a0Rós") == "sigur rós"
    assert normalize_artist("!!!") == "!!!"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (" HTTPS://A.example:443/x/../y/?b=2&utm_source=z&a=1#top", "https://a.example/y?a=1&b=2"),
        ("https://ann:pw@a.example?auth_token=t&v=1", "https://a.example/?v=1"),
        ("https://bücher.example", "https://xn--bcher-kva.example/"),
        ("https://a.example/2020/https://b.example/x", "https://a.example/2020/https://b.example/x"),
        ("https://a.example/#/guide", "https://a.example/#/guide"),
        ("https://a.example/#/", "https://a.example/"),
        *[(url, None) for url in ("javascript:go()", "about:blank", "/x", "a.example", "http://[bad", "http://")],
    ],
)
def test_url_key(url, key):
    assert normalize_url(url) == key


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("https://ann:p@ss@A.example/x/#top", "https://A.example/x/#top"),
        ("https://a.example/?token=s&a=1&api_key=s&sig=s", "https://a.example/?a=1"),
        ("https://a.example/rss/secret:s/u:ann/?private=s", "https://a.example/rss/u:ann/"),
        ("https://a.example/#access_token=s&state=1", "https://a.example/#state=1"),
        ("https://a.example/x;jsessionid=s?a=1", "https://a.example/x?a=1"),
        ("https://a.example/?to=%2F%3Ftoken%3Ds%26b%3D2&a=1", "https://a.example/?to=%2F%3Ftoken%3D%26b%3D2&a=1"),
        ("https://a.example/@ann?author=b@c.example", "https://a.example/@ann?author=b@c.example"),
    ],
)
def test_stored_links_lose_only_their_credentials(url, stored):
    assert strip_credentials(url) == stored
    assert url == stored or re.search(CREDENTIAL_HINT, url)


def test_redact_masks_the_environments_keys_anywhere(monkeypatch):
    monkeypatch.setenv("LASTFM_API_KEY", "0123456789")
    monkeypatch.setenv("PINBOARD_TOKEN", "ann:ABCDEFGH")
    assert redact_secrets("Bad key 0123456789 for ann%3AABCDEFGH") == "Bad key *** for ann%3A***"


def test_redacting_twice_keeps_a_sentences_punctuation():
    name = redact_secrets("https://a.example/?to=%2F%3Ftoken%3Ds&token=s")
    assert redact_secrets(f"{name}: down.") == "https://a.example/?to=%2F%3Ftoken%3D***&token=***: down."


@pytest.mark.parametrize(
    "template",
    ["/feeds/{}/all", "/feeds/{}/unread?q=x", "/rss/{}", "/u/ann/{}.xml", "/feed?k={}", "/private:{}/"],
)
def test_a_token_in_a_feeds_address_is_masked(template):
    rng = random.Random(5)
    generators = [
        lambda: rng.randbytes(20).hex(),
        lambda: str(uuid.UUID(bytes=rng.randbytes(16))),
        lambda: base64.urlsafe_b64encode(rng.randbytes(24)).decode(),
    ]
    tokens = [generate() for generate in generators for _ in range(20)]
    urls = [f"https://a.example{template.format(token)}" for token in tokens]
    assert {redact_address(url) for url in urls} == {f"https://a.example{template.format('***')}"}
    assert len({describe_address(url) for url in urls}) == len(urls)


@pytest.mark.parametrize(
    "path", ["/feeds/shared", "/t:machine-learning-2024-papers/", "/u:JohnSmith1985/", "/tag/internationalization"]
)
def test_an_ordinary_address_has_no_secret(path):
    assert not has_secret(f"https://ec2-1a2b3c4d5e6f7a8b.example{path}")


def test_any_text_gives_a_web_address_or_none():
    pieces = [*"/?&=#@:;.[]% \\é\0", "a.example", "..", "%2e", "%zz", "80", "token=s", "utm_term=x", "xn--"]
    rng = random.Random(3)
    for _ in range(5_000):
        key = normalize_url("https://" + "".join(rng.choices(pieces, k=rng.randint(1, 8))))
        assert key is None or (key.startswith("https://") and "?token=s" not in key)


def test_a_link_has_one_key_whether_or_not_it_already_looks_normal():
    hosts, paths = ["a", "B", "1", "xn--", "-", ".", ".b", "_"], ["/", "/a", "B", ".", "..", "_", "-", "%41", "é"]
    rng = random.Random(4)
    names, values = ["a", "a-b", "B", "utm_source", "UTM_ID", "Token", "key", "é"], ["", "=", "=1", "=.x", "=%41", "=="]
    for _ in range(5_000):
        host, path = ("".join(rng.choices(pieces, k=rng.randint(1, 3))) for pieces in (hosts, paths))
        url = f"https://{host}.example{rng.choice(['', '/', f'/{path}', f'/{path}/'])}"
        query = "&".join(rng.choice(names) + rng.choice(values) for _ in range(rng.randint(0, 3)))
        ending = rng.choice(["", "#", "#top", "#/guide", "#!a", "#token=s"])
        for link in (url, f"{url}?{query}{ending}", f"https://a.example/x/?{query}{ending}"):
            assert normalize_url(link) == _normalize_any_url(link)
