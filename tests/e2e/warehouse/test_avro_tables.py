"""Tables that are STORED AS AVRO hold only what Hive would read rightly."""

import json
from pathlib import Path

import pytest

from harness import avro, files
from harness.commands import importing
from harness.hive import hcatalog, hive_importing

AVRO = "--as-avrodatafile"


@pytest.fixture
def events(postgres):
    postgres.create('"ID" int PRIMARY KEY, at timestamp', [(1, "2020-01-02 03:04:05.678")])
    return postgres


def test_import_and_export(ladle, hive, events):
    before = events.contents()
    ladle.run(hive_importing(events), AVRO, "-z")
    assert "AvroSerDe" in hive.definition()
    assert hive.rows() == [("1", "2020-01-02 03:04:05.678")]
    assert b"deflate" in hive.data_files()[0].read_bytes()
    ladle.run(hcatalog("export", events, "t"), "--replace")
    assert events.contents() == before


def test_a_microsecond_stops_or_is_set_aside(ladle, hive, events):
    events.insert("t", [(2, "2020-01-02 03:04:05.000001")])
    ladle.fail(hive_importing(events), AVRO).mentions("ID=2", "at", "millisecond")
    assert hive.run("SHOW TABLES") == []
    ladle.run(hive_importing(events), AVRO, "--max-errors", 1, "--reject-file", "rejects")
    assert hive.count() == 1


def test_a_table_is_not_laid_over_files_that_hive_would_misread(ladle, hive, events):
    ladle.run(importing(events), AVRO)
    definition = "(id int, at timestamp) STORED AS AVRO"
    hive.fail(f"CREATE EXTERNAL TABLE t {definition} LOCATION '{Path('out').resolve()}'").mentions("LOAD DATA")
    hive.run(f"CREATE TABLE t {definition}", "LOAD DATA LOCAL INPATH 'out' INTO TABLE t")
    first, second = avro.schema(hive.data_files()[0])["fields"]
    assert (first["name"], second["type"][1]["logicalType"]) == ("id", "timestamp-millis")
    assert hive.rows() == [("1", "2020-01-02 03:04:05.678")]


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t ADD PARTITION (d=1)",
        "ALTER TABLE t ADD PARTITION (d=2) LOCATION 'raw/d=1'",
        "MSCK REPAIR TABLE t",
    ],
)
def test_a_partition_is_not_laid_over_them_either(ladle, hive, events, statement):
    ladle.run(importing(events, target="raw/d=1"), AVRO)
    hive.run("CREATE EXTERNAL TABLE t (id int, at timestamp) PARTITIONED BY (d int) STORED AS AVRO LOCATION 'raw'")
    hive.fail(statement).mentions("misread", "milliseconds")
    assert hive.run("SHOW PARTITIONS t") == []


def test_a_table_takes_its_columns_from_a_schema_file(ladle, hive, events):
    ladle.run(importing(events), AVRO, "--sqoop-types")
    ladle.run("codegen", events, "--table", "t", "--sqoop-types")
    schema = Path("t.avsc").resolve()
    creation = (
        f"CREATE EXTERNAL TABLE t STORED AS AVRO LOCATION '{Path('out').resolve()}' "
        f"TBLPROPERTIES ('avro.schema.url'='{schema}')"
    )
    hive.run(creation)
    assert hive.types() == {"id": "int", "at": "bigint"}
    assert hive.rows() == [("1", "1577934245678")]
    hive.fail("INSERT INTO t VALUES (2, 0)").mentions("avro.schema.url")

    evolved = json.loads(schema.read_text())
    evolved["fields"].append({"name": "state", "type": "string", "default": "new"})
    files.write(schema, json.dumps(evolved))
    hive.fail("SELECT * FROM t").mentions("state")
    hive.fail("DROP TABLE t", creation, "SELECT * FROM t").mentions("state", "default")


@pytest.mark.parametrize(("column", "named"), [("m map<int,int>", "keys"), ("`a b` int", "a b")])
def test_what_avro_cannot_hold_is_refused(hive, column, named):
    assert named in hive.fail(f"CREATE TABLE t ({column}) STORED AS AVRO", "INSERT INTO t VALUES (NULL)").error


def test_hives_settings_choose_the_codec(hive):
    settings = ["SET hive.exec.compress.output=true", "SET avro.output.codec=bzip2"]
    hive.run(*settings, "CREATE TABLE t STORED AS AVRO AS SELECT 1 AS id")
    assert b"bzip2" in hive.data_files()[0].read_bytes()
    assert hive.stored_rows() == [(1,)]
