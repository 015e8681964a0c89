"""Which types a table gets from its source, and that the values arrive."""

import datetime
from decimal import Decimal

import pytest

from harness import files
from harness.commands import importing
from harness.hive import hcatalog, hive_importing

COLUMNS = """id INT PRIMARY KEY, flag TINYINT(1), small SMALLINT, wide INT UNSIGNED, f FLOAT, m DECIMAL(20,2),
    d DATE, x DATETIME(6), s VARCHAR(9)"""
ROW = (1, 1, -3, 4_000_000_000, 1.5, Decimal("12.30"), "2024-02-29", "2024-02-29 23:59:59", "北京")


def test_real_types_and_comments(ladle, hive, mysql):
    mysql.execute(f"CREATE TABLE t ({COLUMNS} COMMENT '城市', b BLOB, huge BIGINT UNSIGNED) COMMENT 'it''s here'")
    ladle.run(hive_importing(mysql))
    assert " ".join(hive.types().values()) == (
        "int tinyint smallint bigint float decimal(20,2) date timestamp string binary decimal(20,0)"
    )
    assert hive.described()["s"] == ["string", "城市"]
    assert "s here" in hive.definition()


def test_postgres_comments_carry_over(ladle, hive, postgres):
    postgres.create('"ID" int PRIMARY KEY')
    postgres.execute("""COMMENT ON COLUMN t."ID" IS 'the key'""")
    ladle.run(hive_importing(postgres, "public.t"))
    assert hive.described() == {"id": ["int", "the key"]}


@pytest.mark.parametrize(
    ("flags", "types", "moment"),
    [
        (["--hive-import"], "int boolean int bigint double double string string string", "2024-02-29 23:59:59.0"),
        (
            ["--hive-import", "--as-parquetfile"],
            "int boolean int bigint float string bigint bigint string",
            "1709251199000",
        ),
        (
            ["--hive-import", "--as-avrodatafile"],
            "int boolean int bigint float string bigint bigint string",
            "1709251199000",
        ),
        (
            ["--hive-import", "--as-avrodatafile", "-Dsqoop.avro.logical_types.decimal.enable=true"],
            "int boolean int bigint float decimal(20,2) bigint bigint string",
            "1709251199000",
        ),
        (
            ["--hive-import", "--as-orcfile"],
            "int boolean int bigint float decimal(20,2) string string string",
            "2024-02-29 23:59:59.0",
        ),
        (
            ["--hcatalog-table", "t", "--create-hcatalog-table"],
            "int boolean int bigint float decimal(20,2) string string varchar(9)",
            "2024-02-29 23:59:59.0",
        ),
    ],
)
def test_sqoop_types(ladle, hive, mysql, flags, types, moment):
    mysql.create(COLUMNS, [ROW])
    ladle.run("import", mysql, "--table", "t", "--sqoop-types", flags)
    assert " ".join(hive.types().values()) == types
    assert hive.rows(columns="x, flag") == [(moment, "true")]


def test_sqoop_types_make_a_time_of_day_milliseconds_in_parquet(ladle, hive, postgres):
    postgres.create("clock time", [("00:01:02.5",)])
    ladle.run(hive_importing(postgres), "--as-parquetfile", "--sqoop-types")
    assert hive.stored_rows() == [(62_500,)]


@pytest.mark.parametrize(("column", "value"), [("DECIMAL(20,2)", "123456789012345678.91"), ("TINYINT(1)", "2")])
def test_value_that_sqoops_type_would_change_stops(ladle, hive, mysql, column, value):
    mysql.create(f"id INT PRIMARY KEY, v {column}", [(7, value)])
    ladle.fail(hive_importing(mysql), "--sqoop-types").mentions("id=7", "v", value)
    assert hive.run("SHOW TABLES") == []


def test_map_column_hive(ladle, hive, mysql):
    mysql.create("id INT PRIMARY KEY, p DOUBLE, q DOUBLE, b BLOB", [(1, 2.5, 3.25, b"\x00\xff")])
    ladle.run(hive_importing(mysql), "--map-column-hive", "id=INTEGER,p=DECIMAL(10,2),q=DECIMAL(9%2C%203),b=string")
    assert hive.types() == {"id": "int", "p": "decimal(10,2)", "q": "decimal(9,3)", "b": "string"}
    assert hive.text() == "1\x012.50\x013.250\x0100 ff\n"


def test_create_hive_table_reads_a_plain_imports_text(ladle, hive, mysql):
    mysql.create(f"{COLUMNS}, b BLOB", [(*ROW, b"\x01\xab")])
    ladle.run(importing(mysql), "--no-manifest")
    command = ["create-hive-table", *mysql.flags(), "--table", "t", "--fields-terminated-by", ","]
    ladle.run(command)
    hive.run("LOAD DATA INPATH 'out' INTO TABLE t")
    assert (
        " ".join(hive.types().values())
        == "int boolean smallint bigint float decimal(20,2) date timestamp string string"
    )
    assert hive.rows() == [("1", "true", *map(str, ROW[2:]), "01 ab")]
    ladle.run(command)
    ladle.fail(command, "--create-hive-table").mentions("already exists")
    assert hive.count() == 1


@pytest.mark.parametrize("properties", [{}, {"tinyInt1isBit": "false"}])
def test_status_codes_in_tinyint_1_stay_distinct(ladle, hive, mysql, properties):
    mysql.create("id INT PRIMARY KEY, st TINYINT(1)", enumerate([0, 1, 2, -1, None]))
    ladle.run(hive_importing(mysql.flags(**properties)))
    assert [status for _, status in hive.rows()] == ["0", "1", "2", "-1", "NULL"]


def test_decimal_keeps_every_digit(ladle, hive, mysql):
    mysql.create("id INT PRIMARY KEY, m DECIMAL(20,2)", [(1, "123456789012345678.91"), (2, "-0.01")])
    ladle.run(hive_importing(mysql), "-m", 1)
    assert hive.text() == "1\x01123456789012345678.91\n2\x01-0.01\n"


@pytest.mark.parametrize("file_format", files.COLUMNAR)
def test_decimal_takes_an_existing_tables_scale(ladle, hive, mysql, file_format):
    mysql.create("id INT PRIMARY KEY, m DECIMAL(12,3)", [(1, 7), (2, 4.5), (3, 0)])
    hive.run(f"CREATE TABLE h (id int, m decimal(14,5)) STORED AS {file_format}")
    ladle.run(hcatalog("import", mysql))
    assert (
        [str(m) for _, m in hive.stored_rows("h")]
        == [m for _, m in hive.rows("h")]
        == ["7.00000", "4.50000", "0.00000"]
    )


@pytest.mark.parametrize("file_format", files.FORMATS)
def test_chinas_summer_time_moves_nothing(ladle, hive, mysql, file_format):
    mysql.create(
        "id INT PRIMARY KEY, d DATE, x DATETIME", [(1, "1987-07-01", "1991-04-14 02:30:00"), (2, "1991-04-14", None)]
    )
    ladle.run(hive_importing(mysql), files.FORMAT_FLAGS[file_format], env={"TZ": "Asia/Shanghai"})
    assert hive.rows() == [("1", "1987-07-01", "1991-04-14 02:30:00"), ("2", "1991-04-14", "NULL")]


@pytest.mark.parametrize("process_zone", ["UTC", "Asia/Shanghai"])
def test_times_are_not_eight_hours_off_and_export_restores_them(ladle, hive, mysql, process_zone):
    mysql.execute("SET time_zone = '+08:00'")
    mysql.create("id INT PRIMARY KEY, a DATETIME, b TIMESTAMP", [(1, "2024-03-01 02:00:00", "2024-03-01 02:00:00")])
    before = mysql.contents()
    zone = ["--time-zone", "Asia/Shanghai"]
    ladle.run(hive_importing(mysql), "--as-parquetfile", zone, env={"TZ": process_zone})
    two = datetime.datetime(2024, 3, 1, 2)
    assert hive.stored_rows() == [(1, two, two)]
    mysql.execute("DELETE FROM t")
    ladle.run(hcatalog("export", mysql, "t"), zone, env={"TZ": process_zone})
    assert mysql.contents() == before


def test_parquet_has_real_dates_but_sqoops_old_table_keeps_its_milliseconds(ladle, hive, mysql):
    mysql.create("id INT PRIMARY KEY, d DATE, x DATETIME", [(1, "2024-02-29", "2024-02-29 23:59:59")])
    hive.run("CREATE TABLE old (id int, d bigint, x bigint) STORED AS PARQUET")
    ladle.run(hive_importing(mysql), "--as-parquetfile")
    ladle.run(hive_importing(mysql), "--as-parquetfile", "--hive-table", "old")
    assert hive.stored_rows() == mysql.contents()
    assert hive.stored_rows("old") == [(1, 1_709_164_800_000, 1_709_251_199_000)]
