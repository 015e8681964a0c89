"""The types that SQLite columns are commonly declared with."""

from .family import ANY_INTEGER, DATE, WALL_CLOCK, ColumnType, Family, decimal

FAMILIES = {
    "integers": Family(
        ColumnType("INTEGER", "int64", "-9223372036854775808", "9223372036854775807"),
        ColumnType("BIGINT", "int64", "4294967296"),
        ColumnType("INT", "int64", "4294967296"),
        ColumnType("SMALLINT", ANY_INTEGER, "-32768"),
        ColumnType("BOOLEAN", "bool", ("1", "true"), ("0", "false")),
    ),
    "floats": Family(
        ColumnType("REAL", "double", "2.0", "0.7999999999999999", "1.0E7", ("9e999", "Infinity")),
        ColumnType("FLOAT", "double", "1.23456789012"),
        ColumnType("DOUBLE PRECISION", "double", "9.0E-4"),
    ),
    "decimals": Family(
        ColumnType("DECIMAL(10,2)", decimal(10, 2), "12.30", "-0.01", "7.00", "99999999.99"),
        ColumnType("NUMERIC(18,0)", decimal(18, 0), "999999999999999999"),
        ColumnType("NUMERIC", "string", "12", "0.25"),
    ),
    "times": Family(
        ColumnType("DATE", DATE, "2024-02-29", "1969-12-31"),
        ColumnType("TIME", "string", "13:14:15"),
        ColumnType("DATETIME", WALL_CLOCK, ("'2021-03-04 05:06:07'", "2021-03-04 05:06:07.0")),
        ColumnType("TIMESTAMP", WALL_CLOCK, "2021-03-04 05:06:07.890123"),
    ),
    "distant_times": Family(
        ColumnType("DATE", DATE, "0001-01-01", "9999-12-31"),
        ColumnType("DATETIME", WALL_CLOCK, "9999-12-31 23:59:59.999999"),
    ),
    "strings": Family(
        ColumnType("TEXT", "string", "", " padded ", "naïve 東京 🦉", "007"),
        ColumnType("VARCHAR(3)", "string", "a,b", "longer than declared"),
        ColumnType("CHAR(4)", "string", "ab"),
        ColumnType("CLOB", "string", "x" * 70_000),
    ),
    "binary": Family(ColumnType("BLOB", "binary", ("x'000a2c5cff'", "00 0a 2c 5c ff"), ("x''", ""))),
    "others": Family(
        ColumnType("JSON", "string", '{"b":1,  "a":"港口"}'),
        ColumnType("UUID", "string", "0f8fad5b-d9cb-469f-a165-70867728950e"),
        ColumnType("", "string", "undeclared"),
    ),
}
