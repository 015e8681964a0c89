"""Input at each stated limit is read, and input beyond it is refused by name."""

import os

import pyarrow as pa
import pytest

from harness import avro, files
from harness.commands import exporting
from harness.hive import Hive

MOST_COLUMNS = 16_384
MOST_LEVELS = 32
COMPARING = ["verify", "--source-dir", "a", "--target-dir", "b"]


def test_columns_of_a_file(ladle):
    table = pa.table({f"c{i}": [i] for i in range(MOST_COLUMNS + 1)})
    files.write_table("a/rows", table.remove_column(0), "parquet")
    files.write_table("b/rows", table.remove_column(0), "avro")
    assert "equal: 1 rows" in ladle.run(COMPARING).stdout
    # pyarrow would take 10 GB to write so wide an ORC file.
    for file_format in ("parquet", "avro"):
        files.write_table("a/rows", table.slice(0, 0), file_format)
        ladle.fail(COMPARING).mentions("a/rows", MOST_COLUMNS)


def test_columns_of_text_and_of_a_table(ladle, sqlite):
    sqlite.create("id INT")
    files.write("in/rows", "1," * 2 * MOST_COLUMNS)
    ladle.fail(exporting(sqlite)).mentions("in/rows", MOST_COLUMNS, "line delimiter")
    columns = ", ".join(f"c{i} int" for i in range(MOST_COLUMNS + 1))
    ladle.fail("sql", stdin=f"CREATE TABLE t ({columns})").mentions(MOST_COLUMNS)


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_nesting(ladle, file_format):
    def write(path: str, levels: int) -> None:
        value, kind = 1, "long"
        for _ in range(levels):
            value, kind = [value], {"type": "array", "items": kind}
        if file_format == "avro":
            avro.write(path, {"deep": kind}, [(value,)])
        else:
            files.write_table(path, pa.table({"deep": [value]}), file_format)

    write("a/rows", MOST_LEVELS)
    write("b/rows", MOST_LEVELS)
    assert "equal: 1 rows" in ladle.run(COMPARING).stdout
    write("a/rows", MOST_LEVELS + 1)
    ladle.fail(COMPARING).mentions("a/rows", MOST_LEVELS)


def test_length_of_a_line(ladle):
    os.truncate(files.write("in/rows", "x"), 1 << 32)
    Hive(ladle).fail("CREATE EXTERNAL TABLE t (s string) LOCATION 'in'").mentions("in/rows", "longer than")
