"""`ladle verify` compares values, in any order and across formats."""

from decimal import Decimal

import pyarrow as pa
import pytest

from harness import files
from harness.commands import importing

ROWS = [(key, f"name {key}", key % 7) for key in range(1, 2001)]
MAP = pa.map_(pa.string(), pa.int64())
PAIR = pa.struct({"a": pa.int64(), "b": pa.int64()})
CHANGES = {
    "changed cell": (
        ["UPDATE t SET s = 'other' WHERE id = 5"],
        ["columns: s\n", "in the source: id=5, s='other', n=5", "in the target: id=5, s='name 5', n=5"],
    ),
    "null for empty": (["UPDATE t SET s = NULL WHERE id = 5"], ["in the source: id=5, s=NULL, n=5"]),
    "lost row": (["INSERT INTO t VALUES (9999, 'new', 1)"], ["2001 rows, and the target 2000", "source: id=9999"]),
    "doubled row": (["INSERT INTO t VALUES (5, 'name 5', 5)"], ["id=5, s='name 5', n=5 (2 times, not 1)"]),
    "swapped values": (
        ["UPDATE t SET n = 11 - n WHERE id IN (5, 6)"],
        ["the same values, but in other rows", "in the source: id=5, s='name 5', n=6"],
    ),
}


def verifying(database, **options) -> list[str]:
    return ["verify", *importing(database, **options)[1:]]


@pytest.mark.parametrize("file_format", files.FORMAT_FLAGS)
def test_an_import_equals_its_source(ladle, db, file_format):
    columns = f"id INT PRIMARY KEY, m DECIMAL(8,2), x DOUBLE PRECISION, at {db.datetime_type}, s VARCHAR(9)"
    db.create(columns, [(1, "1.50", 0.1, "2024-02-29 23:59:59", "港"), (2, None, None, None, None)])
    flags = [files.FORMAT_FLAGS[file_format], "--null-string", "NA", "--no-manifest"]
    ladle.run(importing(db), flags)
    assert ladle.run(verifying(db), flags).stdout == "t and out: equal: 2 rows\n"


@pytest.mark.parametrize("change", CHANGES)
def test_difference_is_caught_and_shown(ladle, sqlite, change):
    statements, expected = CHANGES[change]
    sqlite.create("id INT, s TEXT, n INT", ROWS)
    ladle.run(importing(sqlite), "--as-orcfile")
    for statement in statements:
        sqlite.execute(statement)
    shown = ladle.fail(verifying(sqlite)).stdout
    assert [part for part in expected if part not in shown] == []


def test_directories_of_other_formats_types_and_column_orders(ladle, sqlite):
    sqlite.create("id INT, m DECIMAL(8,2), day DATE", [(1, 1.5, "2024-02-29"), (2, None, None)])
    ladle.run(importing(sqlite, target="real"), "--as-orcfile")
    ladle.run(importing(sqlite, target="sqoop"), "--as-parquetfile", "--sqoop-types", "--columns", "day,m,id")
    files.write("typed/rows", "2,null,null\n1,1.500,2024/2/29\n")
    for other in ("sqoop", "typed"):
        ladle.run("verify", "--source-dir", other, "--target-dir", "real")
    files.write("finer/rows", "2,null,null\n1,1.501,2024-02-29\n")
    ladle.fail("verify", "--source-dir", "finer", "--target-dir", "real").mentions("1.501")


def test_database_against_a_partition_of_a_hive_table(ladle, sqlite):
    sqlite.create("id INT, s TEXT, n INT", ROWS)
    table = [*sqlite.flags(), "--table", "t", "--hive-import", "--hive-partition-key", "dt", "--hive-partition-value"]
    ladle.run("import", table, "d1")
    ladle.run("import", table, "d2", "--where", "id > 1")
    assert "equal: 2000 rows" in ladle.run("verify", table, "d1").stdout
    assert "in the source: id=1," in ladle.fail("verify", table, "d2").stdout


def test_clusters_and_the_partitions_that_differ(ladle, old, new):
    clusters = ["--from", "old", "--to", "new", "--database", "crm"]
    ladle.run("migrate", clusters, "--as-orcfile")
    assert ladle.run("verify", clusters).stdout == "crm.orders and crm.orders: equal: 4 rows\n"
    new("INSERT OVERWRITE TABLE crm.orders PARTITION (dt='d/2') SELECT 3, NULL, 3, array('z', 'y')")
    shown = ladle.fail("verify", clusters).stdout
    assert "partitions: dt=d/2\n  columns: tags\n" in shown
    ladle.run("verify", clusters, "--partition", "dt=d1")
    old("CREATE TABLE crm.later (id int)")
    assert "crm.later: cannot compare" in ladle.fail("verify", clusters, "--partition", "dt=d1").stdout


def test_two_databases_each_with_its_own_login(ladle, mysql, postgres):
    mysql.create("id INT PRIMARY KEY, m DECIMAL(8,2), s VARCHAR(9)", [(1, "1.50", "港"), (2, None, "")])
    postgres.create("id BIGINT, m NUMERIC(12,4), s TEXT", [(2, None, ""), (1, "1.5", "港")])
    [_, url, _, user] = postgres.flags()
    both = ["verify", *mysql.flags(), "--table", "t", "--to-connect", url, "--to-username", user]
    assert ladle.run(both).stdout == "t and t: equal: 2 rows\n"
    changed = "SELECT id, m, NULLIF(s, '') AS s FROM t"
    assert "in the target: id=2, m=NULL, s=NULL" in ladle.fail(both, "--to-query", changed).stdout
    postgres.execute("CREATE TABLE few AS SELECT * FROM t WHERE id = 1")
    ladle.run(both, "--to-table", "few", "--where", "id = 1")


@pytest.mark.parametrize(
    ("source", "target", "is_equal"),
    [
        (pa.array([[("a", 1), ("b", 2)]], MAP), pa.array([[("b", 2), ("a", 1)]], MAP), True),
        (pa.array([[("a", 1), ("b", 2)]], MAP), pa.array([[("a", 2), ("b", 1)]], MAP), False),
        (pa.array([[[1], [2]]]), pa.array([[[1, 2], []]]), False),
        (pa.array([[], [1]]), pa.array([None, [1]]), False),
        (pa.array([(1, None)], PAIR), pa.array([(None, 1)], PAIR), False),
        (pa.array([{"a": 1, "b": 2}]), pa.array([{"b": 1, "a": 2}]), False),
        (pa.array([{"a": 1, "b": "x"}]), pa.array([{"b": "x", "a": 1}]), True),
        (pa.array([[Decimal("1.50")]]), pa.array([[1.5]]), True),
        (pa.array([[Decimal("1.50")]]), pa.array([[1.501]]), False),
    ],
)
def test_nested_values_are_compared_part_by_part(ladle, source, target, is_equal):
    files.write_table("a/rows", pa.table({"x": source}), "parquet")
    files.write_table("b/rows", pa.table({"x": target}), "orc")
    verdict = ladle.attempt("verify", "--source-dir", "a", "--target-dir", "b").stdout
    assert verdict.startswith("a and b: equal" if is_equal else "a and b: different")


@pytest.mark.parametrize(("later", "verdict"), [(2.5, "equal"), (2.504, "different")])
def test_a_later_files_floats_are_not_rounded_to_the_firsts_decimals(ladle, later, verdict):
    files.write_table("a/1", pa.table({"x": [Decimal("1.10")]}), "parquet")
    files.write_table("a/2", pa.table({"x": [later]}), "parquet")
    files.write_table("b/1", pa.table({"x": [Decimal("1.10"), Decimal("2.50")]}), "parquet")
    assert ladle.attempt("verify", "--source-dir", "a", "--target-dir", "b").stdout.startswith(f"a and b: {verdict}")


def test_nothing_is_proved_equal_to_itself(ladle, old):
    assert "both sides" in ladle.fail("verify", "--cluster", "old", "--from", "old", "--table", "crm.orders").stdout
    files.write("a/rows", "1\n")
    ladle.fail("verify", "--source-dir", "a", "--target-dir", "./a/").mentions("both sides")
