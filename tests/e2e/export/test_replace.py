"""--replace swaps a table's rows in one transaction."""

import pytest
from pymysql import OperationalError

from harness import files
from harness.commands import exporting
from harness.relay import Relay
from harness.waiting import wait_until

OLD = [(1, "old"), (2, "old")]


@pytest.fixture
def target(db):
    db.create("id INT PRIMARY KEY, s VARCHAR(100)", OLD)
    return db


def test_new_rows_take_the_place_of_the_old_even_with_their_keys(ladle, target):
    for key in (2, 3, 4):
        files.write(f"in/{key}", f"{key},new\n")
    ladle.run(exporting(target), "--replace", "-m", 4)
    assert target.contents() == [(2, "new"), (3, "new"), (4, "new")]


@pytest.mark.parametrize("content", ["3,new\nbad,new\n", "3,new\n3,again\n"])
def test_failure_keeps_the_old_rows(ladle, target, content):
    files.write("in/rows", content)
    ladle.fail(exporting(target), "--replace").mentions("line 2")
    assert target.contents() == OLD


def test_empty_input_empties_the_table(ladle, target):
    files.write("in/part-m-00000", "")
    ladle.run(exporting(target), "--replace")
    assert target.count() == 0


def test_readers_see_the_old_rows_until_the_end(ladle, server):
    server.create("id INT PRIMARY KEY, s VARCHAR(100)", OLD)
    server.execute("SET lock_timeout = '20s'" if server.kind == "postgres" else "SET lock_wait_timeout = 20")
    files.write("in/rows", "".join(f"{key},{'n' * 100}\n" for key in range(20_000)))
    with Relay(server) as relay:
        job = ladle.start(exporting(relay.flags()), "--replace")
        wait_until(lambda: relay.held, job)
        assert server.contents() == OLD
        relay.release()
        assert job.wait().errors == []
    assert server.count() == 20_000


def test_other_writers_wait_at_any_isolation_level(ladle, mysql_family):
    mysql_family.create("id INT PRIMARY KEY, s VARCHAR(100)", OLD)
    mysql_family.execute("SET innodb_lock_wait_timeout = 1")
    files.write("in/rows", "".join(f"{key},{'n' * 100}\n" for key in range(20_000)))
    with Relay(mysql_family) as relay:
        level = "transaction_isolation" if mysql_family.kind == "mysql" else "tx_isolation"
        flags = relay.flags(sessionVariables=f"{level}='READ-COMMITTED'")
        job = ladle.start(exporting(flags), "--replace")
        wait_until(lambda: relay.held, job)
        with pytest.raises(OperationalError, match="Lock wait timeout"):
            mysql_family.insert("t", [(50_000, "of another job")])
        relay.release()
        assert job.wait().errors == []
    assert mysql_family.count() == 20_000
