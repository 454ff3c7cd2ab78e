"""The on-disk cache of compiled kernels, addressed by the content of their source files.

Numba's own cache checks only the file that defines a function, so it keeps stale code after an edit to an inlined
function. It also raises if no directory is writable, and concurrent writers can corrupt its index.
"""

import ast
import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from uuid import uuid4

import numba
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """One file per kernel and signature. A kernel that cannot be read or stored is compiled in memory."""

    def __init__(self, function: FunctionType) -> None:
        source_path = Path(function.__code__.co_filename)
        self._name = f"{source_path.stem}.{function.__name__}"
        # Hashed on import, because an upgrade may replace the files while this process runs.
        self._identity = function.__module__, function.__qualname__, hash_sources(source_path, function.__module__)
        self._directories = list_cache_directories(source_path)

    def load_overload(self, signature: tuple, context: BaseContext) -> CompileResult | None:
        for directory in self._directories:
            with suppress(OSError):
                content = (directory / self._get_file_name(signature, context)).read_bytes()
                checksum, serialized = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if hashlib.sha256(serialized).digest() == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(serialized))
        return None

    def save_overload(self, signature: tuple, result: CompileResult) -> None:
        if result.library.has_dynamic_globals:  # the code holds addresses that are valid only in this process
            return
        serialized = dumps(result._reduce())
        for directory in self._directories:
            # The checksum detects a torn write, so no fsync is needed.
            with suppress(OSError):
                directory.mkdir(parents=True, exist_ok=True)
                temporary_path = directory / f"{uuid4().hex}.tmp"
                temporary_path.write_bytes(hashlib.sha256(serialized).digest() + serialized)
                temporary_path.replace(directory / self._get_file_name(signature, result.target_context))
                return

    def _get_file_name(self, signature: tuple, context: BaseContext) -> str:
        toolchain = sys.implementation.cache_tag, numba.__version__, numba.config.OPT, numba.config.BOUNDSCHECK
        key = repr((self._identity, [*map(str, signature)], toolchain, context.codegen().magic_tuple()))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.nbc"


def list_cache_directories(source_path: Path) -> list[Path]:
    """Return the directories to try, in order of preference."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "tastebud")]
    return [source_path.parent / "__pycache__", Path(user_cache_dir("tastebud", appauthor=False))]


def hash_sources(source_path: Path, module_name: str) -> str:
    """Hash a module's source with that of every module of its top-level package that it imports, transitively."""
    root = source_path.parents[module_name.count(".")]
    digests: dict[Path, str] = {}
    pending = [source_path]
    while pending:
        if (path := pending.pop()) not in digests:
            digests[path], imported_paths = scan_module(path, root, module_name.partition(".")[0])
            pending += imported_paths
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()


@cache
def scan_module(path: Path, root: Path, package: str) -> tuple[str, list[Path]]:
    """Return a file's digest, and the files of `package` that its top-level absolute imports name."""
    source, names = path.read_bytes(), []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    paths = [root / f"{name.replace('.', '/')}.py" for name in names if name.partition(".")[0] == package]
    return hashlib.sha256(source).hexdigest(), [path for path in paths if path.is_file()]
