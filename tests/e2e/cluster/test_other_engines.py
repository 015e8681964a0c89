"""Hive and Spark read the tables that ladle writes, and ladle reads theirs, with every value equal.

Each engine copies the same seed, a text table, into each format, and each shows a copy through the same query.
"""

import re
from dataclasses import dataclass
from hashlib import md5

import pytest

from harness.spark import spark_on

ZONES = ["UTC", "Asia/Shanghai"]
FORMATS = {
    "text": r"ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES "
    r"('field.delim'=',', 'escape.delim'='\\', 'serialization.escape.crlf'='true') STORED AS TEXTFILE",
    "orc": "STORED AS ORC",
    "parquet": "STORED AS PARQUET",
    "avro": "STORED AS AVRO",
}
NINES = "9" * 38


@dataclass(frozen=True)
class Column:
    """`seeds` are fields of the seed file, and `shown` what `expression` makes of them, if that differs."""

    type: str
    seeds: list[str]
    expression: str = "{}"
    shown: list[str] | None = None


def digests(*values: bytes) -> list[str]:
    return [md5(value).hexdigest() for value in values]


COLUMNS = [
    Column("int", ["1", "2", "3", "4"]),
    Column("boolean", ["true", "false", "true", "false"], "lower(CAST({} AS string))"),
    Column("tinyint", ["-128", "127", "0", "1"]),
    Column("smallint", ["-32768", "32767", "0", "1"]),
    Column("int", ["-2147483648", "2147483647", "0", "1"]),
    Column("bigint", ["-9223372036854775808", "9223372036854775807", "0", "1"]),
    Column("float", ["1.4E-45", "3.4028235E38", "NaN", "0.1"]),
    Column("double", ["4.9E-324", "-1.7976931348623157E308", "Infinity", "0.1"]),
    Column("decimal(5,2)", ["-999.99", "999.99", "0.01", "1.25"]),
    Column("decimal(18,4)", ["-99999999999999.9999", "99999999999999.9999", "0.0001", "1.0005"]),
    Column("decimal(38,0)", [f"-{NINES}", NINES, "0", "1"]),
    Column("decimal(38,38)", [f"-0.{NINES}", f"0.{NINES}", "0." + "1" * 38, "0." + "5" * 38]),
    Column(
        "string",
        ["", r"a\,b\\c\nd\re", r"\\N", "汉字 😀"],
        "md5({})",
        digests(b"", b"a,b\\c\nd\re", rb"\N", "汉字 😀".encode()),
    ),
    Column("varchar(3)", ["", "汉字好", "abc", "a"]),
    Column("char(3)", ["汉", "汉字好", "abc", "a"], "rtrim({})"),
    Column("binary", ["AA==", "/wABCg==", "XE4=", "YWJj"], "md5({})", digests(b"\0", b"\xff\0\1\n", rb"\N", b"abc")),
    Column("date", ["0001-01-01", "1582-10-04", "1969-12-31", "9999-12-31"]),
    Column(
        "timestamp",
        ["1969-12-31 23:59:58.5", "1910-01-02 03:04:05.000001", "1970-01-01 00:00:00", "2038-01-19 03:14:08.123456"],
    ),
    Column("timestamp", ["0001-01-01 12:00:00", "1500-03-01 12:00:00", "1582-10-04 12:00:00", "9999-12-31 12:00:00"]),
    Column("array<int>", ["1\0022", "3", "4\002\\N", "5\0026\0027"], "{}[1]", ["2", "NULL", "NULL", "6"]),
    Column(
        "map<string,date>",
        ["k\0031500-03-01", "j\0032000-01-01", "k\003\\N", "j\003\\N\002k\0032024-02-29"],
        "{}['k']",
        ["1500-03-01", "NULL", "NULL", "2024-02-29"],
    ),
    Column(
        "struct<a:int,b:decimal(4,1)>",
        ["1\0021.5", "\\N\0022.5", "3\002\\N", "4\002-999.9"],
        "{}.b",
        ["1.5", "2.5", "NULL", "-999.9"],
    ),
]
DEFINITION = ", ".join(f"c{index} {column.type}" for index, column in enumerate(COLUMNS))
SEED = [*zip(*(column.seeds for column in COLUMNS), strict=True), ["5"] + [r"\N"] * (len(COLUMNS) - 1)]
EXPECTED = [
    *zip(*(column.shown or column.seeds for column in COLUMNS), strict=True),
    ("5",) + ("NULL",) * (len(COLUMNS) - 1),
]


def showing(table: str) -> str:
    items = (f"CAST({column.expression.format(f'c{index}')} AS string)" for index, column in enumerate(COLUMNS))
    return f"SELECT {', '.join(items)} FROM {table}"


def copying(table: str) -> str:
    return f"INSERT INTO TABLE {table} SELECT * FROM seed"


def in_milliseconds(cell: str) -> str:
    """Hive's Avro keeps no more of a timestamp."""
    return re.sub(r"(?<=:\d\d)(\.\d{3})\d+$", r"\1", cell).replace(":05.000", ":05")


def differences(rows: list[str], file_format: str) -> list[tuple[str, str, str]]:
    """The type, the expected text and the actual one."""
    wanted = [[in_milliseconds(cell) if file_format == "avro" else cell for cell in row] for row in EXPECTED]
    actual = [row.split("\t") for row in sorted(rows)]
    cells = (cell for pair in zip(wanted, actual, strict=True) for cell in zip(COLUMNS, *pair, strict=True))
    return [(column.type, expected, found) for column, expected, found in cells if expected != found]


def prepare(ladle, sql, cluster, zone: str) -> None:
    """Makes the seed, and for each format a full table ours_FORMAT and an empty one theirs_FORMAT."""
    ladle.env["TZ"] = zone
    cluster.write(f"{cluster.root}/rows", "".join(",".join(row) + "\n" for row in SEED).encode())
    tables = [(f"{owner}_{name}", clause) for owner in ("ours", "theirs") for name, clause in FORMATS.items()]
    sql(
        f"CREATE EXTERNAL TABLE seed ({DEFINITION}) {FORMATS['text']} LOCATION '{cluster.root}'",
        *(f"CREATE TABLE {table} ({DEFINITION}) {clause}" for table, clause in tables),
        *(copying(f"ours_{name}") for name in FORMATS if name != "avro"),
        "SET ladle.lossy=rounding",
        copying("ours_avro"),
    )


@pytest.mark.parametrize("zone", ZONES)
def test_hive_and_ladle_read_each_other(ladle, sql, hadoop4, zone):
    prepare(ladle, sql, hadoop4, zone)
    hadoop4.hive(*(copying(f"theirs_{name}") for name in FORMATS), zone=zone)
    found = {
        f"Hive reads our {name}": differences(hadoop4.hive(showing(f"ours_{name}"), zone=zone), name)
        for name in FORMATS
    }
    found |= {f"we read Hive's {name}": differences(sql(showing(f"theirs_{name}")), name) for name in FORMATS}
    assert not any(found.values()), str(found)


@pytest.mark.parametrize("zone", ZONES)
def test_spark_and_ladle_read_each_other(ladle, sql, hadoop, zone, tmp_path):
    prepare(ladle, sql, hadoop, zone)
    formats = ["text", "orc", "parquet"]
    # Spark takes a Parquet timestamp for an instant where Hive does not, so it shows ours rightly only in UTC.
    statements = [
        *(copying(f"theirs_{name}") for name in formats),
        showing("ours_text"),
        showing("ours_orc"),
        "SET TIME ZONE 'UTC'",
        showing("ours_parquet"),
    ]
    *_, text, orc, _, parquet = spark_on(hadoop, zone, tmp_path, statements)
    read = zip(formats, (text, orc, parquet), strict=True)
    found = {f"Spark reads our {name}": differences(rows, name) for name, rows in read}
    found |= {f"we read Spark's {name}": differences(sql(showing(f"theirs_{name}")), name) for name in formats}
    assert not any(found.values()), str(found)


def test_old_times_in_the_parquet_of_hive_2(ladle, sql, hadoop4):
    ladle.env["TZ"] = zone = "Asia/Shanghai"
    in_utc = ["0001-01-01 04:00:00", "1899-12-29 16:00:00", "1899-12-31 16:00:00", "1950-06-01 04:00:00"]
    meant = ["0001-01-01 12:00:00", "1899-12-30 00:00:00", "1900-01-01 00:00:00", "1950-06-01 12:00:00"]
    definition = "(day date, moment timestamp) STORED AS PARQUET"
    sql(f"CREATE TABLE new {definition}", f"CREATE EXTERNAL TABLE old {definition} LOCATION '{hadoop4.root}'")
    hadoop4.hive("INSERT INTO new VALUES " + ", ".join(f"('0001-01-01', '{time}')" for time in in_utc))
    # Hive 2 stores the same values, and no word about them.
    written = hadoop4.read(f"/user/hive/warehouse/{hadoop4.database}.db/new/000000_0")
    hadoop4.write(f"{hadoop4.root}/rows", written.replace(b"writer.", b"unread."))
    query = "SELECT CAST(day AS string), CAST(moment AS string) FROM old"
    assert sql(query) == hadoop4.hive(query, zone=zone) == [f"0001-01-01\t{time}" for time in meant]


def test_a_day_that_hives_parquet_skips_stops_the_job(sql, hadoop4):
    sql("CREATE TABLE t (moments array<timestamp>) STORED AS PARQUET")
    insert = "INSERT INTO t SELECT array(CAST('1582-10-{} 00:00:00' AS timestamp))".format
    for day in ("05", "14"):
        sql.fail(insert(day)).mentions(f"1582-10-{day}", "use ORC")
    sql(insert("04"), insert("15"))
    found = hadoop4.hive("SELECT CAST(moments[0] AS string) FROM t")
    assert sorted(found) == ["1582-10-04 00:00:00", "1582-10-15 00:00:00"]
