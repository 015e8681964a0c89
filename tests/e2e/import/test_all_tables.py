"""import-all-tables."""

from contextlib import closing

import pytest

from harness import files
from harness.databases import MySql


@pytest.fixture
def harbour(db):
    db.create("id INT PRIMARY KEY, name VARCHAR(9)", [(1, "tern")], table="boats")
    db.create("depth INT", [(4,), (4,)], table="soundings")
    db.create("id INT PRIMARY KEY", table="wrecks")
    return db


def test_each_table_gets_a_directory(ladle, harbour):
    ladle.run("import-all-tables", harbour, "--warehouse-dir", "lake")
    found = {name: files.lines(f"lake/{name}") for name in files.names("lake")}
    assert found == {"boats": ["1,tern"], "soundings": ["4", "4"], "wrecks": []}


def test_excluded_tables_are_skipped(ladle, harbour):
    result = ladle.run("import-all-tables", harbour, "--exclude-tables", "boats,wrecks", "--as-orcfile")
    assert files.names(".") == ["soundings"]
    assert files.read_rows("soundings") == [(4,), (4,)]
    assert "Skipping table: boats" in result.stdout + result.stderr


def test_failure_names_its_table(ladle, harbour):
    harbour.insert("boats", [(2, "a,b")])
    ladle.fail("import-all-tables", harbour, "--warehouse-dir", "lake").mentions("boats", "name")
    assert not files.parts("lake/boats")


def test_the_servers_own_database_copies_to_parquet(ladle, mysql_family):
    system = MySql(mysql_family.kind, "mysql")
    with closing(system.connection):
        ladle.run("import-all-tables", system, "--warehouse-dir", "lake", "--as-parquetfile")
        tables = [name for name, kind in system.rows("SHOW FULL TABLES") if kind == "BASE TABLE"]
        assert set(files.names("lake")) >= set(tables)
        for table in tables:
            columns = [name for name, *_ in system.rows(f"SHOW COLUMNS FROM `{table}`")]
            assert files.read_table(f"lake/{table}").column_names == columns
        assert files.read_rows("lake/help_topic") == system.contents("help_topic")
        assert len(files.read_rows("lake/help_topic")) > 100
