"""Column types in each database."""

import pytest

# DuckDB expression -> (the value in PostgreSQL, as text; the value in SQLite).
VALUES = {
    "true": ("true", 1),
    "7::UTINYINT": ("7", 7),
    "9007199254740993": ("9007199254740993", 9007199254740993),
    "12::HUGEINT": ("12", 12),
    "-10.25::DECIMAL(6, 2)": ("-10.25", -10.25),
    "0.5::FLOAT": ("0.5", 0.5),
    "0.1::DOUBLE": ("0.1", 0.1),
    "DATE '1969-12-31'": ("1969-12-31", "1969-12-31"),
    "TIMESTAMP '2024-02-29 01:02:03.5'": ("2024-02-29 01:02:03.5", "2024-02-29 01:02:03.5"),
    "'a' || chr(0) || 'b'": ("a\ufffdb", "a\0b"),
    "['a,b', NULL, 'c']": ('{"a,b",NULL,c}', '["a,b",null,"c"]'),
    "[]::VARCHAR[]": ("{}", "[]"),
    "MAP {'load': 1.5}": ('{"load":1.5}', '{"load":1.5}'),
    "'ab'::BLOB": ("\\x6162", b"ab"),
    "INTERVAL 2 DAY": ("2 days", "2 days"),
}


@pytest.mark.parametrize("destination", ["postgresql", "sqlite"], indirect=True)
def test_values_and_nulls_of_each_type_arrive(source, destination):
    columns = [f"c{index}" for index in range(len(VALUES))]
    source.execute(f"CREATE TABLE typed AS FROM (VALUES ({', '.join(VALUES)})) AS row({', '.join(columns)})")
    source.execute("INSERT INTO typed DEFAULT VALUES")
    for version in (1, 2):
        destination.export_tables(source, version, tables=["typed"])
    is_sqlite = "sqlite" in destination.url
    projection = ", ".join(columns if is_sqlite else [f"{column}::text" for column in columns])
    assert destination.run_query(f"SELECT {projection} FROM typed ORDER BY 1 NULLS LAST") == [
        tuple(expected[is_sqlite] for expected in VALUES.values()),
        (None,) * len(VALUES),
    ]
