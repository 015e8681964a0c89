"""Nothing in a directory that ladle is given makes it write or delete elsewhere."""

from pathlib import Path

import pytest

from harness import files
from harness.commands import exporting, importing
from harness.hive import Hive


@pytest.fixture
def hive(ladle) -> Hive:
    return Hive(ladle)


@pytest.fixture
def outside():
    directory = files.write("outside/precious", "7\n").parent.resolve()
    yield directory
    assert files.tree(directory) == {"precious": b"7\n"}


@pytest.fixture
def dump(hive) -> Path:
    hive.run(
        "CREATE TABLE t (id int) PARTITIONED BY (dt string)",
        "INSERT INTO t PARTITION (dt='d') VALUES (1)",
        "EXPORT TABLE t TO 'dump'",
    )
    return Path("dump").resolve()


def edit(path: Path, old: object, new: object) -> None:
    assert str(old) in path.read_text()
    path.write_text(path.read_text().replace(str(old), str(new)))


@pytest.mark.parametrize("kind", ["", "EXTERNAL"])
def test_a_dumps_locations_lead_nowhere(hive, dump, outside, kind):
    edit(dump / "_metadata", hive.warehouse / "t/dt=d", outside)
    edit(dump / "_metadata", hive.warehouse / "t", outside)
    hive.run(f"IMPORT {kind} TABLE u FROM 'dump'")
    assert hive.rows("u") == [("1", "d")]
    hive.run("INSERT OVERWRITE TABLE u PARTITION (dt='d') VALUES (2)", "DROP TABLE u")


def test_a_dumps_partition_value_leads_nowhere(hive, dump, outside):
    edit(dump / "_metadata", r"\"d\"", r"\"d/../../outside\"")
    hive.fail("IMPORT TABLE u FROM 'dump'").mentions("lacks")


def test_a_dump_cannot_make_an_external_table_drop_its_files(hive):
    properties = "'Translated_To_External'='true', 'External.Table.Purge'='true'"
    hive.run(f"CREATE TABLE t TBLPROPERTIES ({properties}) AS SELECT 1 AS id", "EXPORT TABLE t TO 'dump'")
    before = files.tree("dump")
    hive.run("IMPORT EXTERNAL TABLE u FROM 'dump'", "DROP TABLE u")
    assert files.tree("dump") == before


def test_a_manifests_names_lead_nowhere(ladle, hive, sqlite, outside):
    sqlite.create("id INT PRIMARY KEY", [(1,)])
    ladle.run(importing(sqlite), "-m", 1)
    edit(Path("out/.ladle/manifest.json"), "part-m-00000", "../outside/precious")
    ladle.fail(exporting(sqlite, "out")).mentions("leads outside")
    hive.fail("CREATE TABLE t (id int)", "LOAD DATA INPATH 'out' INTO TABLE t").mentions("leads outside")
    merging = ["--incremental", "append", "--check-column", "id", "--merge-key", "id"]
    ladle.fail(importing(sqlite), merging).mentions("leads outside")
    ladle.run(importing(sqlite), "--delete-target-dir")
