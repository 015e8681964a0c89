"""SQLite keeps decimals as doubles, and text in the file's own encoding."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from harness import files
from harness.commands import importing


def test_a_decimal_is_the_one_that_its_double_prints_as(ladle, sqlite):
    texts = ["0.07", "-1.15", "4.35", "9999999999.99", "0.00"]
    sqlite.create("id INT, d DECIMAL(12,2)", list(enumerate(map(float, texts))))
    ladle.run(importing(sqlite), "--as-parquetfile")
    assert files.read_rows() == list(enumerate(map(Decimal, texts)))


@pytest.mark.parametrize("value", [1.005, 10_000_000_000.5])
def test_a_double_that_the_decimal_cannot_hold_stops(ladle, sqlite, value):
    sqlite.create("id INT, d DECIMAL(12,2)", [(1, value)])
    ladle.fail(importing(sqlite), "--as-parquetfile").mentions("column d")


def test_a_file_in_utf16(ladle):
    with closing(sqlite3.connect("wide.db")) as connection, connection:
        connection.executescript("PRAGMA encoding = 'UTF-16'; CREATE TABLE t (id INT, s TEXT, b BLOB)")
        connection.execute("INSERT INTO t VALUES (1, '王芳', x'00ff01')")
    ladle.run(importing(["--connect", "jdbc:sqlite:wide.db"]), "--as-parquetfile")
    assert files.read_rows() == [(1, "王芳", b"\0\xff\1")]
