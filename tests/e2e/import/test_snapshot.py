"""All readers see one moment of the table."""

import random
import threading
from contextlib import closing

import pytest

from harness import files
from harness.accounts import account, login
from harness.commands import importing, querying
from harness.relay import Relay
from harness.waiting import wait_until

ROWS = 60_000


def create_accounts(db) -> None:
    db.create("id INT PRIMARY KEY, balance INT, filler VARCHAR(100)")
    db.generate(f"n, 100, '{'x' * 100}'", ROWS)


def assert_balanced(directory: str = "out") -> None:
    rows = files.read_rows(directory)
    assert [row[0] for row in rows] == files.up_to(ROWS)
    assert sum(row[1] for row in rows) == 100 * ROWS


def transfer_until(db, stop: threading.Event, commits: list[int]) -> None:
    choices = random.Random(1)
    with closing(db.connect()) as connection:
        cursor = connection.cursor()
        while not stop.is_set():
            payer, payee = choices.sample(range(1, ROWS + 1), 2)
            change = f"CASE id WHEN {payer} THEN -1 ELSE 1 END"
            cursor.execute(f"UPDATE t SET balance = balance + {change} WHERE id IN ({payer}, {payee})")
            commits.append(payer)


def test_transfers_during_the_import_keep_the_total(ladle, db):
    if db.kind == "sqlite":
        db.execute("PRAGMA journal_mode = WAL")
    create_accounts(db)
    stop, commits = threading.Event(), []
    writer = threading.Thread(target=transfer_until, args=(db, stop, commits))
    writer.start()
    try:
        wait_until(lambda: commits)
        ladle.run(importing(db, target="table"), "--as-parquetfile", "-m", 4)
        ladle.run(querying(db, "SELECT * FROM t WHERE $CONDITIONS", "query"), "--split-by", "id", "--as-parquetfile")
        assert writer.is_alive()
    finally:
        stop.set()
        writer.join()
    assert_balanced("table")
    assert_balanced("query")


@pytest.mark.parametrize("mappers", [1, 3])
def test_writers_go_ahead_halfway_and_are_not_seen(ladle, server, mappers):
    create_accounts(server)
    with Relay(server) as relay:
        job = ladle.start(importing(relay.flags()), "--as-parquetfile", "-m", mappers)
        wait_until(lambda: relay.held, job)
        server.execute("UPDATE t SET balance = 0 WHERE id % 50 = 0", f"DELETE FROM t WHERE id > {ROWS - 100}")
        relay.release()
        assert job.wait().errors == []
    assert_balanced()


def test_mysql_reads_on_one_connection_when_a_writer_blocks_the_lock(ladle, mysql_family):
    create_accounts(mysql_family)
    mysql_family.execute("BEGIN", "UPDATE t SET balance = 0 WHERE id = 1")
    result = ladle.run(importing(mysql_family), "--as-parquetfile", "-m", 4)
    assert_balanced()
    assert len(files.parts()) == 1
    assert "--relaxed-isolation" in result.stderr


def test_mysql_user_who_may_not_lock_can_opt_out_of_the_snapshot(ladle, mysql_family):
    create_accounts(mysql_family)
    with account(mysql_family, "pw") as user:
        flags = [*login(mysql_family, user), "--password", "pw"]
        ladle.run(importing(flags, target="careful"), "--as-parquetfile", "-m", 4)
        ladle.run(importing(flags, target="relaxed"), "--as-parquetfile", "-m", 4, "--relaxed-isolation")
    assert_balanced("careful")
    assert_balanced("relaxed")
    assert (len(files.parts("careful")), len(files.parts("relaxed"))) == (1, 4)
