"""What each release stored opens in every later one, and what a later one stored is refused untouched.

The catalog, the job store and the manifest's version 1 have their own tests.
"""

import json
from pathlib import Path

import pytest

from harness import files
from harness.commands import exporting, importing
from harness.hive import Hive


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("stored/dump-*")), ids=lambda path: path.name)
def test_a_dump_of_each_version_is_imported(ladle, dump):
    hive = Hive(ladle)
    hive.run(f"IMPORT FROM '{dump}'")
    assert hive.rows("orders") == [("1", "2.50", "a b")]
    assert hive.described("orders")["id"] == ["int", "编号"]
    assert "'k'='v'" in hive.definition("orders")


def test_a_migration_resumes_from_a_receipt_of_version_1(ladle):
    ladle.run("sql", "--cluster", "old", "-e", "CREATE TABLE t AS SELECT 1 AS id")
    migrating = ["migrate", "--from", "old", "--to", "new", "--table", "t"]
    ladle.run(migrating)
    [source] = Path("old/warehouse/t").resolve().iterdir()
    stamp = {"path": source.name, "bytes": source.stat().st_size}
    receipt = {
        "format_version": 1,
        "source": str(source.parent),
        "source_files": [stamp | {"modified_millis": source.stat().st_mtime_ns // 10**6}],
        "files": [stamp],
    }
    files.write("new/warehouse/t/.ladle-migration.json", json.dumps(receipt, indent=1))
    before = files.tree("new/warehouse")
    ladle.run(migrating)
    assert files.tree("new/warehouse") == before


def test_a_newer_manifest_stops_each_command_that_would_use_it(ladle, sqlite):
    sqlite.create("id INT PRIMARY KEY", [(1,)])
    ladle.run(importing(sqlite))
    Hive(ladle).run("CREATE TABLE t (id int)")
    files.write("out/.ladle/manifest.json", json.dumps(files.manifest() | {"format_version": 2}))
    before = files.tree()
    for command in (
        exporting(sqlite, "out"),
        [*importing(sqlite), "--append"],
        [*importing(sqlite), "--incremental", "append", "--check-column", "id", "--merge-key", "id"],
        ["verify", *importing(sqlite)[1:]],
        ["merge", "--onto", "out", "--new-data", "out", "--target-dir", "merged", "--merge-key", "id"],
        ["sql", "-e", "LOAD DATA INPATH 'out' INTO TABLE t"],
        ["sql", "-e", "CREATE EXTERNAL TABLE u (id int) LOCATION 'out'"],
    ):
        ladle.fail(command).mentions("upgrade ladle")
        assert files.tree() == before, command
