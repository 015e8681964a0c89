"""The manual's example, with the standalone cluster in the place of YARN."""

from harness.example_site import ORDERS
from harness.hive import Hive
from harness.manual import runs


@runs("spark#running-on-spark")
def test_import_and_insert(ladle, site, engine, example):
    site.shop("postgres")
    site.names["yarn"] = engine.master
    hive = Hive(ladle)
    hive("CREATE TABLE orders_text AS SELECT 7 AS id", "CREATE TABLE orders_orc (id int) STORED AS ORC")
    site.run(example)
    assert hive.stored_rows("orders") == ORDERS
    assert hive.stored_rows("orders_orc") == [(7,)]
