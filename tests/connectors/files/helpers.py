"""Helpers for the tests of the file connectors."""

import io
import zipfile
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from connectors.batch import BASKETS, INTERACTIONS, ITEMS, PLAYS, TRACK_TOTALS
from connectors.errors import SourceError
from connectors.table.settings import TableSource

SCHEMAS = {
    "interactions": INTERACTIONS,
    "items": ITEMS,
    "plays": PLAYS,
    "baskets": BASKETS,
    "track_totals": TRACK_TOTALS,
}
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def to_tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def validate_batch(batch):
    """Assert the invariants that the warehouse relies on, and return `batch`."""
    assert {name: getattr(batch, name).schema for name in SCHEMAS} == SCHEMAS
    batch.interactions.validate(full=True)
    for chunk in batch.interactions["user_id"].chunks + batch.interactions["item_id"].chunks:
        assert sorted(chunk.dictionary.to_pylist()) == sorted(set(chunk.to_pylist()))
    assert len(set(batch.items["item_id"].drop_null().to_pylist())) == len(batch.items)
    return batch


def read_batches(source, unchanged=None):
    """Return the batches of `source` by partition name."""
    return {
        batch.partition: validate_batch(batch) for batch in source.create_connector().read_partitions(unchanged or {})
    }


def create_parquet(columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def create_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def create_workbook(dimension="A1", **sheets):
    """Return an xlsx file with a sheet for each keyword. A cell is a string, a number or None."""

    def format_cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    def format_sheet(rows):
        data = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
        return f'<worksheet><dimension ref="{dimension}"/><sheetData>{data}</sheetData></worksheet>'

    entries = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{RELATIONSHIPS}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    root_link = f'<Relationship Id="root" Type="{RELATIONSHIPS}/officeDocument" Target="xl/workbook.xml"/>'
    return create_zip(
        {
            "_rels/.rels": f"<Relationships>{root_link}</Relationships>",
            "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{entries}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            **{f"xl/worksheets/{name}.xml": format_sheet(rows) for name, rows in sheets.items()},
        }
    )


class TableLoader:
    """Writes text or bytes to a file, and reads it as a table source."""

    def __init__(self, directory):
        self.directory = directory

    def create_source(self, content, name="data.csv", items=None, **settings):
        items = items and write_file(self.directory / "items.csv", items)
        return TableSource(path=write_file(self.directory / name, content), items=items, **settings)

    def read_batch(self, content, **settings):
        return read_batches(self.create_source(content, **settings))[""]

    def read_catalog(self, items, content="user,item\nann,1\n", **settings):
        return read_batches(self.create_source(content, items=items, **settings))["items"]

    def read_rows(self, content, **settings):
        return to_tuples(self.read_batch(content, **settings).interactions)

    def get_error(self, content, **settings):
        with pytest.raises(SourceError) as raised:
            self.read_batch(content, **settings)
        return str(raised.value).replace(f"{self.directory}/", "")
