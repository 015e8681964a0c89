"""The everyday Sqoop workflow, command by command, on a table shaped like the metastore's own DBS."""

from pathlib import Path

import pytest

from harness import files

DBS = [
    (1, "Default Hive database", "hdfs://nn/warehouse", "default", "public", "ROLE"),
    (6, None, "hdfs://nn/warehouse/crm.db", "crm", None, None),
    (11, "null", "hdfs://nn/warehouse/ods.db", "ods", "etl", "USER"),
]


@pytest.fixture
def connect(mysql) -> list[str]:
    columns = """DB_ID BIGINT PRIMARY KEY, `DESC` VARCHAR(4000), DB_LOCATION_URI VARCHAR(4000) NOT NULL,
        NAME VARCHAR(128), OWNER_NAME VARCHAR(128), OWNER_TYPE VARCHAR(10)"""
    mysql.create(columns, DBS[:2], table="DBS")
    return ["--connect", mysql.url(), "--username", "root"]


def printed(rows: list[tuple]) -> list[tuple[str, ...]]:
    return [tuple("NULL" if value is None else str(value) for value in row) for row in rows]


@pytest.mark.parametrize("path", ["DBS", "DBS/part-m-00000"])
def test_import_then_create_then_load(ladle, hive, connect, path):
    ladle.run("import", connect, "--table", "DBS", "-m", 4)
    loaded = files.ids("DBS") if path == "DBS" else files.file_ids(Path(path))
    ladle.run("create-hive-table", connect, "--table", "DBS", "--fields-terminated-by", ",")
    assert hive.run("SHOW TABLES") == ["dbs"]
    assert hive.count("dbs") == 0

    hive.run(f"LOAD DATA INPATH '{path}' INTO TABLE DBS;")
    assert hive.rows("dbs") == printed([row for row in DBS if row[0] in loaded])
    assert hive.count("dbs WHERE `desc` IS NULL AND owner_name IS NULL") == (6 in loaded)
    assert Path("DBS").is_dir()
    assert not Path("DBS/part-m-00000").exists()


def test_all_three_at_once(ladle, hive, mysql, connect):
    mysql.insert("DBS", DBS[2:])
    result = ladle.run("import", connect, "--table", "DBS", "-m", 1, "--hive-import")
    assert "Retrieved 3 records." in result.stderr
    assert "Hive import complete." in result.stderr
    assert hive.rows("dbs") == printed(DBS)
    assert files.names(hive.warehouse / "dbs") == ["part-m-00000"]
    assert files.names(".") == []


def test_describe_then_export_the_tables_directory(ladle, hive, mysql, connect):
    hive.run(r"""CREATE TABLE test_table (id string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t';
        INSERT INTO test_table VALUES ('a1'), ('b2'), (NULL)""")
    assert hive.types("test_table") == {"id": "string"}
    mysql.execute("CREATE TABLE test_received (id varchar(5))")
    flags = ["--export-dir", hive.warehouse / "test_table", "-m", 1, "--fields-terminated-by", r"\t"]
    ladle.run("export", connect, "--table", "test_received", flags)
    assert mysql.contents("test_received") == [(None,), ("a1",), ("b2",)]
