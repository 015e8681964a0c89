"""EXPORT TABLE and IMPORT, between embedded clusters."""

import json
import shutil
from pathlib import Path

import pytest

from harness import files

ROWS = "SELECT * FROM {} ORDER BY id"


def refusal(ladle, site, statement):
    return ladle.fail("sql", "--cluster", site.path, "-e", statement)


def test_partitioned_table_goes_whole_or_a_partition_at_a_time(ladle, old, new):
    old("EXPORT TABLE crm.orders TO 'dump'")
    assert files.names("dump") == ["_metadata", "dt=__HIVE_DEFAULT_PARTITION__", "dt=d%2F2", "dt=d1"]
    assert new("IMPORT FROM 'dump'", ROWS.format("orders")) == old(ROWS.format("crm.orders"))
    assert "all orders" in "".join(new("SHOW CREATE TABLE orders"))

    new("IMPORT TABLE part PARTITION (dt='d1') FROM 'dump'", "IMPORT TABLE part PARTITION (dt='d/2') FROM 'dump'")
    assert new("SELECT id FROM part ORDER BY id") == ["1", "2", "3"]
    refusal(ladle, new, "IMPORT TABLE part FROM 'dump'").mentions("already has the partition")


def test_plain_table_is_copied_or_left_in_the_dump(ladle, old, new):
    old("CREATE TABLE t AS SELECT 7 AS id", "EXPORT TABLE t TO 'dump'")
    assert files.names("dump") == ["_metadata", "data"]
    new("CREATE TABLE ready (id int)", "IMPORT TABLE ready FROM 'dump'", "IMPORT EXTERNAL TABLE there FROM 'dump'")
    new("IMPORT TABLE placed FROM 'dump' LOCATION 'elsewhere'")
    assert new(*(ROWS.format(name) for name in ("ready", "there", "placed"))) == ["7", "7", "7"]
    new("DROP TABLE there")
    assert files.tree("dump/data") == files.tree("elsewhere") != {}
    refusal(ladle, new, "IMPORT TABLE ready FROM 'dump'").mentions("already holds data")
    refusal(ladle, new, "CREATE TABLE other (id string); IMPORT TABLE other FROM 'dump'").mentions("other columns")


def test_export_replaces_nothing(ladle, old):
    files.write("dump/.precious", "kept")
    refusal(ladle, old, "EXPORT TABLE crm.orders TO 'dump'").mentions("not an empty directory")
    assert files.tree("dump") == {".precious": b"kept"}


DAMAGE = {
    "missing partition": "lacks",
    "missing file": "lacks",
    "cut file": "copy it again",
    "changed byte": "checksum",
    "stray file": "not exported",
    "cut metadata": "cannot read",
    "path as name": "../orders",
    "newer release": "upgrade ladle",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_dump_imports_nothing(ladle, old, new, damage):
    old("EXPORT TABLE crm.orders TO 'dump'")
    metadata = Path("dump/_metadata")
    content = json.loads(metadata.read_text())
    [data] = Path("dump/dt=d1").iterdir()
    match damage:
        case "missing partition":
            shutil.rmtree(data.parent)
        case "missing file":
            data.unlink()
        case "cut file":
            data.write_bytes(data.read_bytes()[:-1])
        case "changed byte":
            data.write_bytes(data.read_bytes().replace(b"a,\nb", b"a,\nc"))
        case "stray file":
            shutil.copy(data, data.with_name("again"))
        case "cut metadata":
            metadata.write_text(metadata.read_text()[:-40])
        case "path as name":
            metadata.write_text(json.dumps(content | {"table": content["table"].replace('"orders"', '"../orders"')}))
        case "newer release":
            metadata.write_text(json.dumps(content | {"ladle": {"format_version": 2}}))
    refusal(ladle, new, "IMPORT FROM 'dump'").mentions(DAMAGE[damage])
    assert new("SHOW TABLES") == []
    assert not (new.path / "orders").exists()
