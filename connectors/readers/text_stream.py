"""A text file as seekable UTF-8, which is what Arrow's parsers read."""

import codecs
import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connectors.errors import SourceError
from connectors.readers.file import (
    BLOCK_BYTES,
    InputFile,
    iter_blocks,
    open_descriptor,
    open_native_file,
    write_temporary_file,
)
from connectors.text import ENCODING_ERROR, detect_encoding

MAX_LINE_BYTES = BLOCK_BYTES
LONG_LINE_ERROR = "has a line longer than the limit of 1 MB."

Rewrite = Callable[[str], str]


@dataclass(frozen=True)
class TextStream:
    """UTF-8 on disk. It can be read repeatedly, by one reader at a time."""

    stream: IO[bytes]
    has_quotes: bool

    @property
    def byte_count(self) -> int:
        return os.fstat(self.stream.fileno()).st_size

    @property
    def ends_with_newline(self) -> bool:
        return os.pread(self.stream.fileno(), 1, max(self.byte_count - 1, 0)) in (b"\n", b"\r")

    def open_arrow_stream(self) -> pa.NativeFile:
        """Return a stream with its own position: after an error, Arrow may read ahead while the next reader starts."""
        file = open_native_file(self.stream)
        return file.get_stream(0, file.size())

    def open_lines(self) -> IO[str]:
        """Return a text file in which undecodable bytes appear as surrogates."""
        return os.fdopen(open_descriptor(self.stream), encoding="utf_8_sig", errors="surrogateescape", newline="")

    def is_valid_utf8(self) -> bool:
        with suppress(UnicodeError):
            deque(codecs.iterdecode(self._iter_line_blocks(), "utf_8"), maxlen=0)
            return True
        return False

    def count_lines(self) -> int:
        """Count the lines that end in LF or CRLF, and an unterminated last one."""
        return sum(block.count(b"\n") for block in self._iter_line_blocks()) + (not self.ends_with_newline)

    def find_block(self, pattern: str) -> bytes | None:
        """Return the first block of whole lines that matches `pattern`. RE2 is many times faster than `re`."""
        blocks = self._iter_line_blocks()
        return next((block for block in blocks if pc.match_substring_regex(pa.scalar(block), pattern).as_py()), None)

    def _iter_line_blocks(self) -> Iterator[bytes]:
        with os.fdopen(open_descriptor(self.stream), "rb") as stream:
            for block in iter_blocks(stream):
                yield block + stream.readline(MAX_LINE_BYTES)


class _ScanResult(NamedTuple):
    encoding: str
    has_quotes: bool
    has_nul: bool


@contextmanager
def open_text(file: InputFile, rewrite: Rewrite | None = None) -> Iterator[TextStream]:
    """Yield the file itself if it is plain UTF-8, or else a temporary UTF-8 copy.

    `rewrite` is applied to blocks of whole lines, and must preserve line breaks.

    Raises:
        SourceError: If the file has a NUL character or a line longer than `MAX_LINE_BYTES`.
    """
    with file.open_unpacked() as stream:
        scan = _scan_blocks(file, iter_blocks(stream))
        is_usable = scan.encoding == "utf_8" and not rewrite
        with (
            stream
            if is_usable
            else write_temporary_file(_convert_to_utf8(stream, scan.encoding, rewrite)) as utf8_stream
        ):
            text = TextStream(utf8_stream, scan.has_quotes)
            if scan.has_nul and text.find_block(r"\x00"):  # UTF-16 has NUL bytes that are not NUL characters
                with text.open_lines() as lines:
                    _reject_nul(file, lines)
            yield text


def check_head(file: InputFile) -> None:
    """Raise SourceError if the start of `file` shows that it is not text with lines."""
    head_text = file.head_text
    if "\0" in head_text:
        _reject_nul(file, io.StringIO(head_text, newline=""))
    if len(file.head) == MAX_LINE_BYTES and "\n" not in head_text and "\r" not in head_text:
        raise SourceError(f"{file} {LONG_LINE_ERROR}")


def _reject_nul(file: InputFile, lines: Iterable[str]) -> None:
    for line_number, line in enumerate(lines, 1):
        if line_number == 1 and line.count("\0") > 1:  # binary data, or UTF-16 with no byte-order mark
            raise SourceError(f"{file}: {ENCODING_ERROR}")
        if "\0" in line:
            raise SourceError(f"{file}, line {line_number}: there is a NUL character (byte 0) in the text. Delete it.")


def _scan_blocks(file: InputFile, blocks: Iterable[bytes]) -> _ScanResult:
    """Scan with byte searches only, which run at memory speed."""
    encoding, has_quotes, has_nul, partial_line = None, False, False, b""
    for block in blocks:
        first_break = min((index for end in b"\n\r" if (index := block.find(end)) >= 0), default=len(block))
        if len(partial_line) + first_break > MAX_LINE_BYTES:
            raise SourceError(f"{file} {LONG_LINE_ERROR}")
        last_break = block.rfind(b"\n")
        last_break = max(last_break, block.rfind(b"\r", last_break + 1))
        has_quotes, has_nul = has_quotes or b'"' in block, has_nul or b"\0" in block
        if not encoding and not (block.isascii() and partial_line.isascii()):
            is_last_block = len(block) < BLOCK_BYTES  # any other block may end within a character
            encoding = detect_encoding(partial_line + (block if is_last_block else block[: last_break + 1]))
        partial_line = block[last_break + 1 :] if last_break >= 0 else partial_line + block
    return _ScanResult(encoding or "utf_8", has_quotes, has_nul)


def _convert_to_utf8(stream: IO[bytes], encoding: str, rewrite: Rewrite | None) -> Iterator[bytes]:
    """Yield UTF-8 blocks. Undecodable bytes pass through, so that the parser can report their line."""
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, "surrogateescape", newline="") as text:
        while block := text.read(BLOCK_BYTES) + text.readline():
            yield (rewrite(block) if rewrite else block).encode("utf_8", "surrogateescape")
