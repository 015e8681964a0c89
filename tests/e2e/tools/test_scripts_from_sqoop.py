"""The command lines that Sqoop's users write most, through a link named sqoop."""

import shlex
import sys
from pathlib import Path

import pytest

from harness import files
from harness.hive import Hive
from harness.ladle import BINARY

ROWS = [(1, "x", "d1", "2024-02-01 00:00:00"), (2, None, "d1", "2024-03-01 00:00:00")]
NULLS = r"--null-string '\\N' --null-non-string '\\N'"
INPUT_NULLS = NULLS.replace("--null", "--input-null")
HIVE = "--hive-import --hive-database ods --hive-table t"
DAY = "--hive-partition-key dt --hive-partition-value d1"
QUERY = "--query 'select * from t where $CONDITIONS'"


class Shop:
    def __init__(self, ladle, database, links: Path) -> None:
        self.ladle = ladle
        self.database = database
        self.links = links
        self.hive = Hive(ladle)

    def attempt(self, line: str):
        """`{db}` stands for the flags that connect."""
        program, *words = shlex.split(line.replace("{db}", shlex.join(self.database.flags())))
        if not (self.links / program).exists():
            (self.links / program).symlink_to(BINARY)
        return self.ladle.attempt(words, program=self.links / program)

    def run(self, line: str):
        result = self.attempt(line)
        assert result.status == 0, result.stderr
        return result


@pytest.fixture
def shop(ladle, mysql, tmp_path) -> Shop:
    mysql.create("id INT PRIMARY KEY, a VARCHAR(9), d VARCHAR(9), upd DATETIME", ROWS)
    mysql.create("a INT PRIMARY KEY, b VARCHAR(9)", table="r")
    shop = Shop(ladle, mysql, tmp_path)
    shop.hive.run("CREATE DATABASE ods")
    return shop


@pytest.mark.parametrize(
    "flags",
    [
        "--table t --target-dir out -m 1",
        "--table t --as-parquetfile --compress --target-dir out --delete-target-dir",
        f"{QUERY} --split-by id --boundary-query 'select 1, 9999' --target-dir out",
        "--table=t --target-dir=out --incremental append --check-column id --last-value 0 --m 1",
        "--table t --target-dir out --incremental lastmodified --check-column upd "
        "--last-value '2024-01-01 00:00:00' --merge-key id",
    ],
)
def test_imports_to_a_directory(shop, flags):
    shop.run(f"sqoop import {{db}} {flags}")
    assert files.ids() == [1, 2]
    assert not Path("out/.ladle").exists()


def test_a_query_to_lzop(shop):
    shop.ladle.env["PATH"] = f"{sys.prefix}/bin"
    shop.run(
        rf"sqoop import {{db}} {QUERY} --target-dir raw/d1 --delete-target-dir --num-mappers 1 "
        rf"--fields-terminated-by '\t' --compress --compression-codec lzop {NULLS}"
    )
    assert files.names("raw/d1") == ["_SUCCESS", "part-m-00000.lzo"]
    assert shop.ladle.run("fs", "-text", "raw/d1/part-m-00000.lzo").stdout.endswith(
        "2\t\\N\td1\t2024-03-01 00:00:00.0\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        f"sqoop import {{db}} --table t {HIVE} --hive-overwrite -m 1",
        f"sqoop import {{db}} --table t {HIVE} --create-hive-table --hive-overwrite --delete-target-dir",
        f"sqoop import {{db}} --table t --columns id,a --hive-import --hive-table ods.t --hive-overwrite {DAY} "
        f"--target-dir ./tmp/d1 --delete-target-dir --outdir gen {NULLS} -m 1",
        rf"sqoop import {{db}} {QUERY} --target-dir tmp {HIVE} --hive-overwrite --hive-drop-import-delims "
        rf"--fields-terminated-by '\001' {NULLS} --verbose",
        f"sqoop import -Dorg.apache.sqoop.splitter.allow_text_splitter=true {{db}} --table t --where 1=1 {HIVE} "
        rf"""--hive-delims-replacement ' ' --escaped-by '\\' --optionally-enclosed-by '"' """
        f"--map-column-hive a=string --temporary-rootdir tmp --bindir b --delete-compile-dir {NULLS}",
        f"""sqoop import {{db}} --table t --direct --where "d='d1'" {HIVE} --hive-overwrite {DAY} """
        "--delete-target-dir",
        "sqoop import {db} --driver com.mysql.jdbc.Driver --password-file pw --table t --split-by id --hive-import "
        "--create-hive-table --hive-table ods.t --target-dir tmp",
        "sqoop import {db} --table t --columns id,a -m 6 --hcatalog-database ods --hcatalog-table t "
        "--create-hcatalog-table --hcatalog-storage-stanza 'stored as orcfile'",
        f"sqoop --options-file options --table t --hive-table ods.t {DAY}",
        "sqoop-import {db} -password '' --table t -hive-import -hive-table ods.t -m 5",
    ],
)
def test_imports_to_hive(shop, line):
    files.write("pw", "")
    files.write("options", "\n".join(["import", *shop.database.flags(), "--hive-import"]))
    shop.run(line)
    assert shop.hive.rows("ods.t", "id, a") == [("1", "x"), ("2", "NULL")]


def test_a_query_to_avro(shop):
    shop.run(
        f"sqoop import -Dmapreduce.job.user.classpath.first=true {{db}} {QUERY} --as-avrodatafile "
        "--compression-codec snappy --map-column-java upd=String --target-dir out --num-mappers 1"
    )
    assert files.names() == ["_SUCCESS", "part-m-00000.avro"]
    assert "2024-03-01 00:00:00" in shop.ladle.run("fs", "-text", "out/part-m-00000.avro").stdout


def test_a_saved_job(shop):
    flags = "--table t --target-dir out --incremental append --check-column id --last-value 0 --append"
    for line in (f"--create j -- import {{db}} --password '' {flags}", "--exec j", "--exec j", "--delete j"):
        shop.run(f"sqoop job {line}")
    assert files.ids() == [1, 2]


def test_all_tables(shop):
    shop.run(
        "sqoop import-all-tables {db} --warehouse-dir raw --as-parquetfile --exclude-tables r --autoreset-to-one-mapper"
    )
    assert (files.names("raw"), files.ids("raw/t")) == (["t"], [1, 2])


def test_hbase_is_refused_by_name(shop):
    line = "sqoop import {db} --table t --hbase-table t --column-family f --hbase-row-key id --hbase-create-table"
    shop.attempt(line).mentions("--hbase-table")


@pytest.mark.parametrize(
    ("delimiter", "flags"),
    [
        ("\x01", rf"--input-fields-terminated-by '\001' {INPUT_NULLS} -m 1"),
        ("\t", r"--input-fields-terminated-by '\t' --update-mode allowinsert --update-key a,b --m 1"),
        (
            "\x01",
            r"-D mapred.job.queue.name=q -D sqoop.export.records.per.statement=100 --columns a,b "
            rf"--fields-terminated-by '\001' --update-key a --update-mode allowinsert {INPUT_NULLS}",
        ),
        ("\t", r"--columns a,b --fields-terminated-by '\t' --staging-table r_tmp --clear-staging-table"),
    ],
)
def test_exports(shop, delimiter, flags):
    shop.database.execute("CREATE TABLE r_tmp LIKE r", "INSERT INTO r VALUES (9, 'old')")
    files.write("wh/dt=d1/000000_0", f"1{delimiter}x\n2{delimiter}\\N\n")
    shop.run("sqoop eval {db} -e 'truncate table r'")
    shop.run(f"sqoop export {{db}} --table r --export-dir wh/dt=d1 {flags}")
    assert shop.database.contents("r") == [(1, "x"), (2, None)]


def test_an_export_of_a_partition(shop):
    shop.hive.run("CREATE TABLE ods.r (a INT, b STRING) PARTITIONED BY (dt STRING)")
    shop.hive.run("INSERT INTO ods.r PARTITION (dt) VALUES (1, 'x', 'd1'), (2, 'y', 'd2')")
    partition = "--hcatalog-partition-keys dt --hcatalog-partition-values d1"
    shop.run(f"sqoop export {{db}} --table r --hcatalog-database ods --hcatalog-table r {partition}")
    assert shop.database.contents("r") == [(1, "x")]


def test_listing_and_creating_a_table(shop):
    assert shop.database.name in shop.run("sqoop list-databases {db}").stdout.split()
    assert shop.run("sqoop list-tables {db}").stdout.split() == ["r", "t"]
    shop.run("sqoop create-hive-table {db} --table t --hive-database ods --hive-table t --map-column-hive id=string")
    assert shop.hive.types("ods.t")["id"] == "string"
