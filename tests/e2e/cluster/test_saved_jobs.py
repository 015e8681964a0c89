"""Incremental jobs on HDFS and a metastore."""

import pytest

from harness.commands import importing
from harness.hive import hive_importing
from harness.increments import SavedJob, by_append


@pytest.mark.parametrize("flags", [[], ["--merge-key", "id"]], ids=["append", "merge"])
def test_a_directory_and_a_table_follow_the_source(ladle, sql, hadoop4, sqlite, flags):
    sqlite.create("id INT, version INT", [(1, 1), (2, 2)])
    sql("SHOW TABLES")
    directory = f"/tmp/{hadoop4.database}/out"
    table = [*hive_importing(sqlite), "--hive-database", hadoop4.database, "--as-orcfile"]
    jobs = [
        SavedJob(ladle, command, by_append("version"), "--validate", flags, name=name)
        for name, command in (("directory", importing(sqlite, target=directory)), ("table", table))
    ]
    for _ in range(2):
        for job in jobs:
            job.run()
        sqlite.execute("UPDATE t SET version = 3 WHERE id = 1")
    expected = [1, 2] if flags else [1, 1, 2]
    assert hadoop4.ids(directory) == sorted(map(int, hadoop4.hive("SELECT id FROM t"))) == expected
    assert hadoop4.names(f"/tmp/{hadoop4.database}") == ["out"]
