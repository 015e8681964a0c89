"""A metastore has no transactions, so replacing a table can fail between dropping it and creating it."""

from math import inf

import pytest

from harness.faulty_link import FaultyLink
from harness.hive import hcatalog
from harness.services import HOST


@pytest.fixture
def link(sql, hadoop):
    sql("CREATE TABLE h (s string) PARTITIONED BY (k string)", "INSERT INTO h PARTITION (k='old') VALUES ('kept')")
    with FaultyLink(hadoop.metastore_port) as faulty:
        yield faulty


@pytest.fixture
def recreate(sqlite, hadoop, link) -> list[str]:
    sqlite.create("id BIGINT PRIMARY KEY", [(1,)])
    tool, *flags = hcatalog("import", sqlite, f"{hadoop.database}.h")
    settings = [f"-Dhive.metastore.uris=thrift://{HOST}:{link.port}", "-Dladle.retry.seconds=0"]
    return [tool, *settings, *flags, "--drop-and-create-hcatalog-table"]


def test_a_refusal_puts_the_old_table_back(ladle, sql, link, recreate):
    link.on_request = lambda data, _: data.replace(b"bigint", b"bogint")
    ladle.fail(recreate).mentions("the metastore refuses create_table")
    assert sql("SELECT * FROM h") == ["kept\told"]


def test_after_an_outage_the_next_command_finishes_the_new_table(ladle, sql, link, recreate):
    link.on_request = link.cut_when(lambda data, _: link.cuts > 0 or b"create_table" in data, times=inf)
    ladle.fail(recreate).mentions("cannot reach the metastore", "may be published")
    assert sql("SELECT * FROM h") == ["1"]
