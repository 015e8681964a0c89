"""`job --adopt` reads what Sqoop's `job --show` prints."""

import pytest

from harness import files
from harness.commands import importing
from harness.increments import SavedJob, by_append

# Sqoop shows these for every job.
DEFAULTS = {
    "verbose": "false",
    "codegen.output.delimiters.field": "44",
    "codegen.output.delimiters.record": "10",
    "codegen.output.delimiters.enclose": "0",
    "codegen.output.delimiters.enclose.required": "false",
    "codegen.output.delimiters.escape": "0",
    "codegen.input.delimiters.field": "0",
    "codegen.input.delimiters.record": "0",
    "codegen.output.dir": ".",
    "customtool.options.jsonmap": "{}",
    "db.require.password": "true",
    "export.new.update": "UpdateOnly",
    "hbase.create.table": "false",
    "hdfs.append.dir": "false",
    "hdfs.file.format": "TextFile",
    "hive.import": "false",
    "import.fetch.size": "null",
    "incremental.mode": "None",
    "mapreduce.num.mappers": "4",
    "split.limit": "null",
    "sqoop.throwOnError": "false",
}
NOISE = "Warning: no HBase\n24/01/31 01:00:00 INFO sqoop.Sqoop: Running Sqoop version: 1.4.7\nEnter password: \n"


def shown(name: str, source, properties: dict[str, str]) -> str:
    everything = DEFAULTS | {"db.connect.string": source.url()} | properties
    lines = "".join(f"{key} = {value}\n" for key, value in everything.items())
    return f"{NOISE}Job: {name}\nTool: import\nOptions:\n{'-' * 28}\n{lines}"


@pytest.fixture
def source(sqlite):
    sqlite.create("id INTEGER PRIMARY KEY, name TEXT", [(1, "a"), (2, "b"), (3, None)])
    return sqlite


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_jobs_carry_on_from_sqoops_watermark(ladle, source, line_end):
    incremental = {
        "db.table": "t",
        "hdfs.target.dir": "out",
        "hdfs.append.dir": "true",
        "incremental.mode": "AppendRows",
        "incremental.col": "id",
        "incremental.last.value": "1",
        "codegen.output.delimiters.field": "9",
        "null.string": r"\\N",
        "db.password": "hunter2",
    }
    query = {"db.query": "SELECT t.id FROM t WHERE\nt.id = 2\nAND $CONDITIONS", "hdfs.target.dir": "two"}
    text = shown("first", source, incremental) + shown("second", source, query)
    ladle.run("job", "--adopt", files.write("jobs.txt", text.replace("\n", line_end)))
    for name in ("first", "second"):
        ladle.run("job", "--exec", name)
    assert (files.lines(), files.lines("two")) == (["2\tb", "3\t\\N"], ["2"])
    assert b"hunter2" not in (ladle.cluster / "jobs.db").read_bytes()


def test_a_hive_import_keeps_its_types_and_hives_delimiters(ladle, hive, source):
    properties = {"db.table": "t", "hive.import": "true", "codegen.output.delimiters.field": "1"}
    ladle.run("job", "--adopt", "-", stdin=shown("j", source, properties | {"map.column.hive.id": "DECIMAL(9,2)"}))
    ladle.run("job", "--exec", "j")
    assert hive.types()["id"] == "decimal(9,2)"
    assert hive.text().startswith("1.00\x01a\n")


@pytest.mark.parametrize(
    ("properties", "word"),
    [
        ({"hbase.table": "h"}, "--hbase-table"),
        ({"hdfs.file.format": "SequenceFile"}, "--as-sequencefile"),
        ({"db.connect.params.ssl": "true"}, "db.connect.params.ssl"),
    ],
)
def test_nothing_is_adopted_if_a_job_cannot_be(ladle, source, properties, word):
    text = shown("good", source, {"db.table": "t"}) + shown("bad", source, {"db.table": "t"} | properties)
    ladle.fail("job", "--adopt", "-", stdin=text).mentions(word)
    assert ladle.run("job", "--list").stdout == "Available jobs:\n"


def test_our_own_job_moves_to_another_store(ladle, source, postgres):
    job = SavedJob(ladle, importing(source), by_append(), "--as-orcfile", "--lossy", "nulls", "--", "--schema", "s")
    job.run()
    text = ladle.run("job", "--show", "j").stdout
    shared = ["job", "--meta-connect", postgres.url(), "--meta-username", postgres.user]
    ladle.run(shared, "--adopt", "-", stdin=text)
    assert ladle.run(shared, "--show", "j").stdout == text
