"""Each oversized input is rejected before memory runs out."""

import gzip
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import REPOSITORY
from tests.connectors.files.helpers import write_file

MEMORY_LIMIT = 2**30
MEGABYTE_OF_ROWS = b"1,2,3,4\n" * 2**17
READ = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_LIMIT}, {MEMORY_LIMIT}))
import pyarrow
from pydantic import TypeAdapter
from connectors.errors import SourceError
from connectors.registry import Source

pyarrow.set_cpu_count(2)  # each thread's stack counts against the limit
source = TypeAdapter(Source).validate_python(dict(type=sys.argv[1], path=sys.argv[2]))
try:
    list(source.create_connector().read_partitions(dict()))
except SourceError as error:
    print(error)
"""


def get_error_with_memory_limit(path, source_type="table"):
    result = subprocess.run(
        [sys.executable, "-c", READ, source_type, path],
        env={"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"},  # the defaults over-allocate
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")


def test_gzip_bomb(tmp_path):
    content = gzip.compress(b"user,item,rating,time\n") + gzip.compress(MEGABYTE_OF_ROWS) * 4096
    assert "unpacks to more than the limit" in get_error_with_memory_limit(write_file(tmp_path / "a.csv.gz", content))


def test_zip_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", b"userId,movieId,rating,timestamp\n" + MEGABYTE_OF_ROWS * 65)
    assert "unpacks to more than the limit" in get_error_with_memory_limit(tmp_path / "a.zip", "movielens")


def test_parquet_of_unbounded_equal_rows(tmp_path):
    ones = pa.chunked_array([pa.repeat(1, 2**20)] * 16)
    pq.write_table(pa.table({"user": ones, "item": ones}), tmp_path / "a.parquet")
    assert "unpacks to more than the limit" in get_error_with_memory_limit(tmp_path / "a.parquet")


def test_parquet_that_repeats_a_huge_id(tmp_path):
    ids = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    pq.write_table(pa.table({"user": ids, "item": ids}), tmp_path / "a.parquet")
    assert "longer than the limit of 10,000 characters" in get_error_with_memory_limit(tmp_path / "a.parquet")


@pytest.mark.parametrize("start", ["user,item\na,b\n", '{"user": 1, "item": 2}\n'])
def test_unbounded_line(tmp_path, start):
    with (tmp_path / "a").open("w") as file:
        file.write(start + "x" * 2**20)
        file.truncate(4 * MEMORY_LIMIT)  # sparse
    assert "a line longer than the limit of 1 MB" in get_error_with_memory_limit(tmp_path / "a")


def test_long_field(tmp_path):
    message = get_error_with_memory_limit(
        write_file(tmp_path / "a.csv", f"user,item,title\na,{'b' * 10_000},c\na,b,{'c' * 10_001}\n")
    )
    assert "line 3: title 'ccc" in message
    assert "longer than the limit of 10,000 characters" in message


def test_long_tag(tables):
    error = tables.get_error("user,item\na,b\n", items=f"id,tags\na,{'x|' * 9000}\nb,x|{'y' * 10_001}\n")
    assert error.startswith("items.csv, line 3: tags 'yyy")


def test_unbounded_columns(tmp_path):
    content = "user,item" + ",x" * 400_000 + "\na,b\n"
    assert "limit of 20,000 columns" in get_error_with_memory_limit(write_file(tmp_path / "a.csv", content))
