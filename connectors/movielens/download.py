"""Downloads a MovieLens set by its name, and keeps it in the state directory."""

import hashlib
import re
import zipfile
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from connectors.errors import SourceError
from connectors.movielens.settings import MovieLensSource
from connectors.redact import redact_secrets

GROUPLENS_URL = "https://files.grouplens.org/datasets/movielens/"
MAX_DOWNLOAD_BYTES = 2 * 2**30
MD5_LINE_PATTERN = rb"\s*(?:MD5 ?\(.*\) ?= )?([0-9a-fA-F]{32})\b"  # as BSD or GNU tools write it
# The `latest` sets change, so their checksum is downloaded with them.
CHECKSUMS = {
    "ml-100k": "0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "c4d9eecfca2ab87c1945afe126590906",
    "ml-10m": "ce571fd55effeba0271552578f2648bd",
    "ml-20m": "cd245b17a1ae2cc31bb14903e1204af3",
    "ml-25m": "6b51fb2759a8657d3bfcbfc42b592ada",
    "ml-32m": "d472be332d4daa821edc399621853b57",
    "ml-latest-small": None,
    "ml-latest": None,
}


def is_downloadable(source: MovieLensSource) -> bool:
    """Return whether `source.path` names a set to download. An existing file or directory takes precedence.

    Raises:
        SourceError: It is neither.
    """
    if source.resolve_path(source.path).exists():
        return False
    if source.path in CHECKSUMS or (source.url and re.fullmatch(r"\w[\w.-]*", source.path)):
        return True
    raise SourceError(
        f"{source.resolve_path(source.path)} does not exist. "
        f"Give a zip, a directory, or a name to download: {', '.join(CHECKSUMS)}."
    )


def download_archive(source: MovieLensSource) -> Path:
    """Return the path of the set's zip, downloading it unless an earlier run did."""
    target = source.state_directory / "downloads" / f"{source.path.removesuffix('.zip')}.zip"
    if target.exists():
        return target
    from filelock import FileLock

    source.state_directory.mkdir(mode=0o700, exist_ok=True)
    target.parent.mkdir(exist_ok=True)
    with FileLock(target.with_suffix(".lock")):  # two datasets may use the same set
        if not target.exists():
            _fetch_archive(source, target)
    return target


def _fetch_archive(source: MovieLensSource, target: Path) -> None:
    from connectors.http import Client

    client, partial_path = Client(requests_per_second=0), target.with_suffix(".part")
    address = urlsplit(source.url or GROUPLENS_URL)
    if address.path.endswith("/") or not address.path:
        address = address._replace(path=address.path + target.name)
    url = urlunsplit(address)
    try:
        client.download_file(url, partial_path, MAX_DOWNLOAD_BYTES)
        expected = CHECKSUMS.get(target.stem)
        if source.url or not expected:  # a mirror may have repacked the files
            response = client.send_request(urlunsplit(address._replace(path=f"{address.path}.md5")))
            if response.status == 200 and (published := re.match(MD5_LINE_PATTERN, response.body)):
                expected = published[1].decode().lower()
        _verify_archive(partial_path, expected, url)
        partial_path.replace(target)
    except SourceError as error:
        raise type(error)(
            f"{error} You can fetch {target.name} another way and give its path, "
            "or name a mirror with --url (`url` in the config)."
        ) from None
    finally:
        partial_path.unlink(missing_ok=True)


def _verify_archive(path: Path, expected: str | None, url: str) -> None:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if expected and checksum != expected:
        raise SourceError(f"{redact_secrets(url)} has the MD5 checksum {checksum}, not {expected}.")
    if not zipfile.is_zipfile(path):
        raise SourceError(f"{redact_secrets(url)} is not a zip.")
