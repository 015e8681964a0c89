"""A catalog of each released format version opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import files


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("stored/catalog-*.sql")), ids=lambda path: path.stem)
def test_it_is_read_and_written(ladle, hive, dump):
    files.write(hive.warehouse / "shop.db/orders/dt=a b/000000_0", "1|2.50\n")
    with closing(sqlite3.connect(ladle.cluster / "catalog.db")) as catalog:
        catalog.executescript(dump.read_text())
    hive.run("INSERT INTO shop.orders PARTITION (dt = 'c') VALUES (2, 3)")
    assert hive.rows("shop.orders") == [("1", "2.50", "a b"), ("2", "3.00", "c")]
    assert hive.described("shop.orders")["id"] == ["int", "编号"]
    assert "'k'='v'" in hive.definition("shop.orders")
