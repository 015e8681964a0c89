"""Readers that skip stripes and row groups by ladle's ORC statistics find every row."""

from pathlib import Path

import pyarrow.orc
import pytest

from harness import files
from harness.commands import importing, querying

ROWS = """SELECT n AS id, CASE WHEN n % 3 > 0 THEN n > 45000 END AS late, (n / 100.0)::numeric(12,2) AS m,
    CASE WHEN n = 25000 THEN 'NaN'::float8 ELSE n - 15000 END AS x, DATE '2000-01-01' + n AS day,
    TIMESTAMP '2020-01-01' + n * INTERVAL '1 microsecond' AS at, NULLIF(chr(20000 + n / 10), chr(23000)) AS s
    FROM generate_series(1, 50000) AS n"""
CONDITIONS = [
    "id BETWEEN 19999 AND 20001",
    "late",
    "late IS NULL AND id > 40000",
    "m IN (100.00, 100.01, 400.01)",
    "x = 0",
    "x > 34999",
    "day = DATE '2100-01-01'",
    # In a row group's first millisecond Spark misses the row, also in files that it wrote itself.
    "at = TIMESTAMP '2020-01-01 00:00:00.031001'",
    "at > TIMESTAMP '2020-01-01 00:00:00.049999'",
    "s = '憨'",
    "s IS NULL",
]


@pytest.mark.parametrize("codec", ["snappy", "none", "zlib", "zstd", "lz4"])
def test_spark_finds_every_row_with_its_filters_pushed_down(ladle, postgres, spark, codec):
    ladle.run(querying(postgres, ROWS), "--as-orcfile", "--compression-codec", codec)
    table = spark.read.orc(str(Path("out").resolve()))
    for condition in CONDITIONS if codec == "snappy" else CONDITIONS[2:3]:
        expected = postgres.rows(f"SELECT id, late, m, day, s FROM ({ROWS}) AS t WHERE {condition} ORDER BY id")
        found = table.where(condition).select("id", "late", "m", "day", "s").collect()
        assert expected, condition
        assert list(map(tuple, found)) == expected, condition


def test_each_stripe_has_its_own_rows_and_statistics(ladle, sqlite, spark):
    sqlite.create("id INTEGER PRIMARY KEY, b BLOB")
    sqlite.generate("n, CASE WHEN n < 35000 THEN randomblob(1000) END", 45_000)
    ladle.run(importing(sqlite), "--as-orcfile", "-m", 1)
    assert pyarrow.orc.ORCFile(files.parts()[0]).nstripes == 2
    assert files.read_rows() == sqlite.contents()
    found = spark.read.orc(str(Path("out").resolve())).where("id IN (7, 34999, 44999)").collect()
    assert list(map(tuple, found)) == sqlite.rows("SELECT * FROM t WHERE id IN (7, 34999, 44999)")
