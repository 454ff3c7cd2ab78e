"""Keeps secrets out of logs, errors, source names and stored URLs. Every command imports this, so it stays light."""

import os
import re
from hashlib import sha256
from urllib.parse import quote

MASK = "***"
SECRET_VARIABLES = ("LASTFM_API_KEY", "LISTENBRAINZ_TOKEN", "PINBOARD_TOKEN")

# Names of URL parameters whose value is a credential.
_SECRET_NAME = (
    r"(?:(?:access|api|auth|feed|id|oauth|private|refresh|x-amz-security)[_-]?)?token"
    r"|(?:access|api|auth|private|secret)[_-]?key|(?:api_|client_)?secret|private|auth|jwt"
    r"|pass(?:word|wd)?|pwd|(?:api_)?sig|(?:x-(?:amz|goog)-)?(?:signature|credential)"
    r"|j?session_?id|phpsessid"
)
_LOGIN = re.compile(r"(?<=://)[^\s/?#]*@")
_SECRET_SEGMENT = re.compile(r"/secret(?::|%3A)[^\s/?#]*", re.IGNORECASE)
_NOT_MASKED = r"(?!\*\*\*[.,:]?(?:\s|$))"  # otherwise a second pass would consume a sentence's punctuation
_SECRET_IN_TEXT = re.compile(rf"((?:[?&;#](?:{_SECRET_NAME}|key)|api_key)=){_NOT_MASKED}[^\s&#\"']+", re.IGNORECASE)
_SECRETS_IN_URL = re.compile(rf"([?&;#])(?:{_SECRET_NAME})=[^&#?]*(?:&(?:{_SECRET_NAME})=[^&#?]*)*(&?)", re.IGNORECASE)
# In a URL that is itself a parameter, as on a login page: ?next=https%3A%2F%2Fa.example%2F%3Ftoken%3D...
_NESTED_SECRET = re.compile(rf"((?:%3F|%26)(?:{_SECRET_NAME})%3D)(?:(?!%26)[^\s&#\"'])+", re.IGNORECASE)
CREDENTIAL_HINT = "(?i)@|=|/secret|%3D"  # every URL that `strip_credentials` changes has a match
_LINKDING_KEY = re.compile(r"(?<=/feeds/)[\w-]{6,}(?=/(?:all|unread|shared)\b)")
# A word that fills a path segment or a parameter's value. The second lookbehind excludes the host, which follows "//".
_LONG_WORD = re.compile(r"(?<=[/=:])(?<!//)[A-Za-z0-9_-]{16,}+")
_CHARACTER_CLASS_CHANGE = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_UNBROKEN_WITH_DIGIT = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20,}")
_MIN_RANDOM_CLASS_CHANGES = 4


def redact_secrets(text: str) -> str:
    """Return `text` with a mask over the keys in SECRET_VARIABLES and over the credentials of any URL."""
    return _LINKDING_KEY.sub(MASK, _mask_named_secrets(text))


def redact_address(text: str) -> str:
    """Like `redact_secrets`, but also mask random-looking words in a URL, which may be tokens.

    This is for the addresses that tastebud requests. It would damage an item's URL that holds a hash or an id.
    """
    return _LONG_WORD.sub(lambda word: MASK if _is_random(word[0]) else word[0], redact_secrets(text))


def has_secret(url: str) -> bool:
    """Return whether `url` holds a credential or a token, or a mask in place of one."""
    return MASK in redact_address(url)


def describe_address(url: str) -> str:
    """Return `url` redacted, with a short hash that distinguishes addresses which differ only in an unnamed token."""
    redacted, with_tokens = redact_address(url), _mask_named_secrets(url)
    if redacted == with_tokens:
        return redacted
    return f"{redacted} ({sha256(with_tokens.encode()).hexdigest()[:6]})"


def strip_credentials(url: str) -> str:
    """Return `url` without any login or token, in a form that still opens."""
    url = _SECRET_SEGMENT.sub("", _LOGIN.sub("", url))
    url = _NESTED_SECRET.sub(r"\1", url)
    # The separator before a secret stays only if another parameter follows.
    return _SECRETS_IN_URL.sub(lambda secret: secret[1] if secret[2] else "", url)


def _mask_named_secrets(text: str) -> str:
    for variable in SECRET_VARIABLES:
        secret = os.environ.get(variable, "").strip().rpartition(":")[2]  # Pinboard's is user:secret
        if len(secret) >= 6:  # a shorter value is not a real key, and would mask parts of ordinary words
            text = text.replace(secret, MASK).replace(quote(secret, errors="replace"), MASK)
    text = _LOGIN.sub(f"{MASK}@", text)
    text = _SECRET_SEGMENT.sub(f"/secret:{MASK}", text)
    text = _NESTED_SECRET.sub(rf"\1{MASK}", text)
    return _SECRET_IN_TEXT.sub(rf"\1{MASK}", text)


def _is_random(word: str) -> bool:
    change_count = len(_CHARACTER_CLASS_CHANGE.findall(word))
    return change_count >= _MIN_RANDOM_CLASS_CHANGES or bool(_UNBROKEN_WITH_DIGIT.fullmatch(word))
