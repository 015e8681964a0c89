"""eval."""


def test_rows_are_printed_as_sqoop_does(ladle, server):
    server.create("code VARCHAR(4), name VARCHAR(6)", [("a", "alder"), ("b", None)])
    shown = ladle.run("eval", server, "-e", "SELECT * FROM t ORDER BY code").stdout
    rule = "-" * 17
    assert shown.splitlines() == [rule, "| code | name   | ", rule, "| a    | alder  | ", "| b    | (null) | ", rule]


def test_long_cell_is_never_cut(ladle, db):
    assert "y" * 50 in ladle.run("eval", db, "--query", f"SELECT '{'y' * 50}' AS s").stdout


def test_change_is_committed_and_counted(ladle, db):
    db.create("id INT", [(1,), (2,), (3,)])
    assert "2 row(s) updated." in ladle.run("eval", db, "-e", "DELETE FROM t WHERE id > 1").stderr
    assert db.contents() == [(1,)]


def test_servers_complaint_is_one_line(ladle, db):
    assert "nowhere" in ladle.fail("eval", db, "-e", "SELECT * FROM nowhere").error
