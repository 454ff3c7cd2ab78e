"""The kernel cache, on a small package that real processes import."""

import os
import shutil
import subprocess
import sys

import pytest

SOURCES = {
    "constants.py": "from pipelines.kernels.compiler import inlined\n@inlined\ndef get_base(): return 1\n",
    "helpers.py": "from sample.constants import get_base\n",
    "unrelated.py": "",
    "__main__.py": "from sample.loops import add_base\nprint(add_base(10), len(add_base.stats.cache_hits))\n",
    "loops.py": (
        "from pipelines.kernels.compiler import kernel\nfrom sample import helpers\n"
        "@kernel\ndef add_base(value): return value + helpers.get_base()\n"
    ),
}


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "first" / "sample"
    directory.mkdir(parents=True)
    for name, source in SOURCES.items():
        (directory / name).write_text(source)
    return directory


def run_package(package, **variables):
    """Return the kernel's result, and whether its code came from the cache."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-B", "-m", "sample"]
    process = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    result, hit_count = map(int, process.stdout.split())
    return result, hit_count > 0


def test_the_cache_key_is_the_content_of_the_imported_sources(package, tmp_path):
    cache_directory = tmp_path / "cache"
    assert run_package(package, NUMBA_CACHE_DIR=cache_directory) == (11, False)

    copy = shutil.copytree(package, tmp_path / "second" / "sample")
    (copy / "unrelated.py").write_text("EDITED = True\n")
    assert run_package(copy, NUMBA_CACHE_DIR=cache_directory) == (11, True)

    (copy / "constants.py").write_text(SOURCES["constants.py"].replace("return 1", "return 2"))
    assert run_package(copy, NUMBA_CACHE_DIR=cache_directory) == (12, False)

    for path in cache_directory.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:100])
    assert run_package(package, NUMBA_CACHE_DIR=cache_directory) == (11, False)


def test_kernels_run_when_no_directory_is_writable(package):
    # A file blocks a directory of the same name even for root, which ignores permissions.
    blocked = package / "__pycache__"
    blocked.touch()
    assert run_package(package, NUMBA_CACHE_DIR="", HOME=blocked, XDG_CACHE_HOME=blocked) == (11, False)
