"""`codegen` describes a table's records for the tools that Sqoop's generated class would serve."""

import json
import re
from pathlib import Path

import pytest

from harness import avro, files
from harness.commands import exporting, importing

DIALECT = ["--fields-terminated-by", r"\t", "--null-string", r"\\N", "--null-non-string", r"\\N"]
MERGE = ["merge", "--new-data", "new", "--onto", "old", "--target-dir", "out", "--merge-key", "id"]


@pytest.fixture
def prices(db):
    db.create("id INT PRIMARY KEY, s VARCHAR(9), m DECIMAL(6,2)", [(1, "a,b", "1.50"), (2, None, None)])
    return db


def test_the_schema_and_the_statement_fit_an_imports_files(ladle, hiveql, prices):
    ladle.run("codegen", prices, "--table", "t", "--outdir", "generated", DIALECT)
    assert files.names("generated") == ["t.avsc", "t.jar", "t.q"]
    assert hiveql("SHOW TABLES") == []
    ladle.run(importing(prices, target="avro"), "--as-avrodatafile")
    assert json.loads(Path("generated/t.avsc").read_text()) == avro.schema(files.parts("avro")[0])
    ladle.run(importing(prices), DIALECT, "--no-manifest")
    ladle.run("sql", "-f", "generated/t.q")
    rows = hiveql("LOAD DATA LOCAL INPATH 'out' INTO TABLE t", "SELECT * FROM t ORDER BY id")
    assert rows == ["1\ta,b\t1.50", "2\tNULL\tNULL"]


def test_the_jar_serves_import_merge_and_export(ladle, prices):
    log = ladle.run("codegen", prices, "--table", "t", "--class-name", "Price", "--bindir", "jars", DIALECT).stderr
    jar = ["--class-name", "Price", "--jar-file", re.findall("Writing jar file: (.*)", log)[0]]
    assert files.names("jars") == ["Price.jar"]
    ladle.run(importing(prices, target="old"), jar, "--no-manifest")
    files.write("new/part-m-00000", "01\tnull\t2.5\n")
    ladle.run(MERGE, jar)
    assert files.lines() == ["1\tnull\t2.50", "2\t\\N\t\\N"]
    ladle.run(exporting(prices, "out"), jar, "--replace")
    assert [row[:2] for row in prices.contents()] == [(1, "null"), (2, None)]


def test_an_import_leaves_the_jar_in_its_bindir(ladle, sqlite):
    sqlite.create("id INT, s TEXT", [(1, "a"), (2, None)])
    ladle.run(importing(sqlite, target="old"), DIALECT, "--bindir", ".", "--no-manifest")
    files.write("new/part-m-00000", "1\tb\n")
    ladle.run(MERGE, "--jar-file", "t.jar")
    assert files.lines() == ["1\tb", "2\t\\N"]


def test_a_query_is_described_as_query_result(ladle, sqlite):
    ladle.run("codegen", sqlite, "--query", "SELECT 1 AS id WHERE $CONDITIONS")
    assert files.names(".") == ["QueryResult.avsc", "QueryResult.jar", "QueryResult.q"]


def test_a_java_jar_is_refused_by_name(ladle):
    files.write("t.jar", b"PK\3\4")
    for side in ("old", "new"):
        files.write(f"{side}/part-m-00000", "1\n")
    ladle.fail(MERGE, "--jar-file", "t.jar").mentions("t.jar", "codegen")
