"""The bytes of a file that is plain, gzipped or a zip member."""

import gzip
import lzma
import os
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import pyarrow as pa

from connectors.errors import SourceError
from connectors.text import ENCODING_ERROR, detect_encoding

MEGABYTE = 2**20
BLOCK_BYTES = MEGABYTE
MAX_UNPACKED_BYTES = 32 * 1024 * MEGABYTE
MAX_COMPRESSION_RATIO = 200  # real tables compress by a factor of 50 at most
RATIO_EXEMPT_BYTES = 64 * MEGABYTE
MAX_IN_MEMORY_BYTES = 512 * MEGABYTE


@dataclass(frozen=True)
class InputFile:
    """A file, or a `member` of the zip at `path`. Gzip is decompressed transparently. Methods raise SourceError."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path / (self.member or "").lstrip("/"))

    @cached_property
    def head(self) -> bytes:
        """The first `BLOCK_BYTES` of the content."""
        with translate_read_errors(self), closing(self._iter_unpacked_blocks()) as blocks:
            return next(blocks, b"")

    @cached_property
    def head_text(self) -> str:
        """`head`, decoded leniently."""
        return self.head.decode(detect_encoding(self.head) or "utf_8", "replace").removeprefix("\ufeff")

    def read_bytes(self) -> bytes:
        """Return the whole content, which may not exceed `MAX_IN_MEMORY_BYTES`."""
        with self.open_unpacked() as stream:
            if os.fstat(stream.fileno()).st_size > MAX_IN_MEMORY_BYTES:
                raise SourceError(
                    f"{self} is larger than the limit of {MAX_IN_MEMORY_BYTES // MEGABYTE} MB for its format. "
                    "Split it, or convert it to CSV, JSON Lines or Parquet."
                )
            return stream.read()

    @contextmanager
    def open_unpacked(self) -> Iterator[IO[bytes]]:
        """Yield the content as a seekable file: the file itself, or a temporary copy if it is compressed."""
        with translate_read_errors(self), self.path.open("rb") as stream:
            is_compressed = self.member or _is_gzip(stream)
            with write_temporary_file(self._iter_unpacked_blocks()) if is_compressed else stream as unpacked:
                yield unpacked

    def _iter_unpacked_blocks(self) -> Generator[bytes]:
        with self.path.open("rb") as stream:
            if self.member:
                with zipfile.ZipFile(stream) as archive, archive.open(self.member) as member:
                    info = archive.getinfo(self.member)  # zipfile yields no more than the declared size
                    check_unpacked_size(self, info.file_size, info.compress_size)
                    yield from iter_blocks(member)
            elif _is_gzip(stream):
                with gzip.open(stream) as unpacked:
                    for block in iter_blocks(unpacked):
                        check_unpacked_size(self, unpacked.tell(), stream.tell())
                        yield block
            else:
                yield from iter_blocks(stream)


@contextmanager
def translate_read_errors(name: object) -> Iterator[None]:
    """Convert I/O, decompression and decoding errors into a SourceError that starts with `name`."""
    try:
        yield
    except FileNotFoundError:
        raise SourceError(f"{name} does not exist.") from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise SourceError(f"{name} is truncated or corrupt ({error}). Get a new copy.") from None
    except UnicodeError:
        raise SourceError(f"{name}: {ENCODING_ERROR}") from None
    except (OSError, RuntimeError, pa.ArrowInvalid) as error:  # RuntimeError: an encrypted zip
        raise SourceError(f"Could not read {name}: {getattr(error, 'strerror', None) or error}") from None


def check_unpacked_size(file: InputFile, size: int, packed_size: int) -> None:
    """Raise SourceError if `size` exceeds the absolute limit or the limit on the compression ratio."""
    if size > min(MAX_UNPACKED_BYTES, max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * packed_size)):
        raise SourceError(
            f"{file} unpacks to more than the limit: {MAX_COMPRESSION_RATIO} times its size, or "
            f"{MAX_UNPACKED_BYTES // 2**30} GB. If you trust it, give it as plain text."
        )


def open_native_file(stream: IO[bytes]) -> pa.NativeFile:
    """Return `stream` as an Arrow file, which Arrow's threads read without the GIL."""
    return pa.OSFile(open_descriptor(stream))


def open_descriptor(stream: IO[bytes]) -> int:
    """Return a duplicate of the descriptor of `stream`, positioned at the start."""
    descriptor = os.dup(stream.fileno())
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def iter_blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: stream.read(BLOCK_BYTES), b"")


@contextmanager
def write_temporary_file(blocks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """Yield a temporary file of `blocks`. It has no name, so even a killed process leaves nothing behind."""
    with tempfile.TemporaryFile() as copy:
        copy.writelines(blocks)
        copy.seek(0)
        yield copy


def _is_gzip(stream: IO[bytes]) -> bool:
    return os.pread(stream.fileno(), 2, 0) == b"\x1f\x8b"
