"""Delimiter, escape, enclosure and null flags give Sqoop's bytes."""

import pytest

from harness import files
from harness.commands import importing

CASES = {
    "defaults": ([], "plain", "1,plain,null\n"),
    "tab": (["--fields-terminated-by", r"\t"], "x,y", "1\tx,y\tnull\n"),
    "literal tab": (["--fields-terminated-by", "\t"], "x", "1\tx\tnull\n"),
    "octal": (["--fields-terminated-by", r"\001"], "x", "1\x01x\x01null\n"),
    "long octal": (["--fields-terminated-by", r"\0001"], "x", "1\x01x\x01null\n"),
    "hex": (["--fields-terminated-by", r"\0x3b"], "x", "1;x;null\n"),
    "nul": (["--fields-terminated-by", r"\0"], "x", "1\0x\0null\n"),
    "first character only": (["--fields-terminated-by", "|~"], "x", "1|x|null\n"),
    "record terminator": (["--lines-terminated-by", "^"], "x\ny", "1,x\ny,null^"),
    "escaped": (["--escaped-by", "\\"], "x,y\\z\nw", "1,x\\,y\\\\z\\\nw,null\n"),
    "enclosed": (["--enclosed-by", '"'], "x,y", '"1","x,y","null"\n'),
    "enclosed and escaped": (["--enclosed-by", '"', "--escaped-by", "\\"], 'x"y', '"1","x\\"y","null"\n'),
    "optionally enclosed": (["--optionally-enclosed-by", '"'], "x\ny", '1,"x\ny",null\n'),
    "not enclosed unless needed": (["--optionally-enclosed-by", '"', "--escaped-by", "\\"], 'x"y', '1,x\\"y,null\n'),
    "enclosed beats optional": (["--optionally-enclosed-by", "'", "--enclosed-by", "#"], "x", "#1#,#x#,#null#\n"),
    "mysql": (["--fields-terminated-by", "|", "--mysql-delimiters"], "o'x,y", "1,'o\\'x,y',null\n"),
    "null flags": (["--null-string", "S", "--null-non-string", "N"], None, "1,S,N\n"),
    "hive nulls": (["--null-string", r"\\N", "--null-non-string", r"\\N"], None, "1,\\N,\\N\n"),
    "empty nulls": (["--null-string", "", "--null-non-string", ""], "", "1,,\n"),
    "null text is escaped": (["--null-non-string", r"\\N", "--escaped-by", "\\"], "x", "1,x,\\\\N\n"),
    "dropped": (["--hive-drop-import-delims"], "a\r\nb\x01c", "1,abc,null\n"),
    "replaced": (["--hive-delims-replacement", "<>"], "a\nb", "1,a<>b,null\n"),
}


@pytest.mark.parametrize(("flags", "value", "expected"), CASES.values(), ids=CASES)
def test_flags_shape_the_bytes(ladle, sqlite, flags, value, expected):
    sqlite.create("id INT, s TEXT, n INT", [(1, value, None)])
    ladle.run(importing(sqlite), flags)
    assert files.text() == expected


@pytest.mark.parametrize(("delimiter", "expected"), [("-", r"\-5-2020\-01\-02"), (" ", "-5 2020-01-02")])
def test_escaping_applies_to_numbers_and_dates(ladle, db, delimiter, expected):
    db.create("n INT, d DATE", [(-5, "2020-01-02")])
    ladle.run(importing(db), "--fields-terminated-by", delimiter, "--escaped-by", "\\")
    assert files.lines() == [expected]


@pytest.mark.parametrize("delimiter", ["", r"\x01", r"\q", r"\09"])
def test_malformed_delimiter_is_refused(ladle, sqlite, delimiter):
    sqlite.create("id INT")
    assert "--fields-terminated-by" in ladle.fail(importing(sqlite), "--fields-terminated-by", delimiter).stderr


def test_source_type_picks_the_null_flag(ladle, postgres):
    postgres.create("s VARCHAR(3), n NUMERIC, t TIME", [(None, None, None)])
    ladle.run(importing(postgres), "--null-string", "S", "--null-non-string", "N")
    assert files.lines() == ["S,N,N"]


def test_direct_writes_the_ordinary_bytes(ladle, server):
    server.create(f"id INT, at {server.datetime_type}, s TEXT", [(1, "2020-01-02 03:04:05", None)])
    assert "--direct" in ladle.run(importing(server), "--direct").stderr
    assert files.lines() == ["1,2020-01-02 03:04:05.0,null"]
