"""--map-column-java and --sqoop-types choose other types, and still lose nothing."""

from decimal import Decimal

import pyarrow as pa
import pytest

from harness import files
from harness.commands import importing


def test_mapping_changes_the_text(ladle, db):
    db.create("a INT, b VARCHAR(9), c DECIMAL(6,2), d INT", [(3, "0042", "7.00", None)])
    mapping = "a=Double,b=Long,c=Integer,d=String"
    ladle.run(importing(db), "--map-column-java", mapping, "--null-string", "S", "--null-non-string", "N")
    assert files.lines() == ["3.0,42,7,S"]


@pytest.mark.parametrize("file_format", files.COLUMNAR)
def test_mapping_changes_the_schema(ladle, db, file_format):
    db.create("a INT, b DECIMAL(6,2), c DATE", [(3, "7.25", "2020-01-02")])
    ladle.run(importing(db), files.FORMAT_FLAGS[file_format], "--map-column-java", "a=Long,b=Double,c=String")
    assert files.read_table().schema.types == [pa.int64(), pa.float64(), pa.string()]
    assert files.read_rows() == [(3, 7.25, "2020-01-02")]


def test_tinyint1_mapped_to_integer_is_a_number(ladle, mysql_family):
    mysql_family.create("state TINYINT(1)", [(1,), (3,)])
    ladle.run(importing(mysql_family), "--map-column-java", "state=Integer")
    assert files.lines() == ["1", "3"]


@pytest.mark.parametrize(
    ("declared", "value", "java"),
    [
        ("BIGINT", "3000000000", "Integer"),
        ("NUMERIC(6,2)", "7.25", "Long"),
        ("NUMERIC(22,2)", "98765432109876543.21", "Double"),
        ("TEXT", "seven", "Integer"),
    ],
)
def test_mapping_that_would_change_a_value_stops(ladle, postgres, declared, value, java):
    postgres.create(f"id INT PRIMARY KEY, amount {declared}", [(1, value)])
    ladle.fail(importing(postgres), "--map-column-java", f"amount={java}").mentions("amount", value)


@pytest.mark.parametrize(("mapping", "named"), [("absent=String", "absent"), ("id=Strung", "Strung")])
def test_mapping_of_an_unknown_column_or_type_is_refused(ladle, sqlite, mapping, named):
    sqlite.create("id INT")
    assert named in ladle.fail(importing(sqlite), "--map-column-java", mapping).stderr


def test_sqoop_types_are_strings_and_milliseconds(ladle, server):
    row = (Decimal("4.50"), "1970-01-03", "1970-01-01 00:00:01.5")
    server.create(f"m DECIMAL(6,2), day DATE, at {server.datetime_type}", [row])
    ladle.run(importing(server), "--as-parquetfile", "--sqoop-types")
    assert files.read_rows() == [("4.50", 2 * 86_400_000, 1500)]


def test_sqoop_types_stop_at_a_microsecond(ladle, postgres):
    postgres.create("seen timestamp", [("2020-01-02 03:04:05.000001",)])
    ladle.fail(importing(postgres), "--as-parquetfile", "--sqoop-types").mentions("seen")
