"""--validate reads the staged files back before it publishes them."""

from pathlib import Path

import pytest

from harness import files
from harness.commands import importing
from harness.hive import Hive, hcatalog, hive_importing
from harness.relay import Relay
from harness.waiting import wait_until

VALIDATED = "Data successfully validated"


@pytest.mark.parametrize("into_table", [False, True], ids=["directory", "table"])
def test_one_damaged_cell_in_a_staged_file_stops_the_import(ladle, postgres, tmp_path, into_table):
    postgres.create("id INT PRIMARY KEY, s TEXT")
    postgres.generate("n, repeat('x', 600)", 30_000)

    def staged() -> list[Path]:
        return [path for path in tmp_path.rglob("part-m-*") if path.stat().st_size > 100]

    with Relay(postgres, hold_after=10_000_000) as relay:
        job = ladle.start((hive_importing if into_table else importing)(relay.flags()), "--validate", "-m", "1")
        wait_until(lambda: relay.held and staged(), job)
        with staged()[0].open("r+b") as file:
            file.seek(50)
            file.write(b"y")
        relay.release()
        result = job.wait()
    assert result.status == 1
    result.mentions("validation failed", "other values in s")
    assert staged() == []


def test_text_that_would_read_back_otherwise_is_caught(ladle, sqlite):
    sqlite.create("id INT, s TEXT", [(1, "null")])
    ladle.fail(importing(sqlite), "--lossy=nulls", "--validate").mentions("validation failed", "s")


@pytest.mark.parametrize(
    "flags",
    [["--null-string", "", "--null-non-string", ""], ["--hive-delims-replacement", " "]],
    ids=["nulls", "breaks"],
)
def test_changes_that_the_user_asked_for_pass(ladle, sqlite, flags):
    sqlite.create("id INT, s TEXT, b BLOB", [(1, "", b""), (2, None, None), (3, "a\rb", b"\n")])
    assert VALIDATED in ladle.run(importing(sqlite), flags, "--validate").stderr
    assert files.ids() == [1, 2, 3] if "--hive-delims-replacement" in flags else files.text().count("\n") == 3


def test_dynamic_partitions_are_read_back(ladle, sqlite):
    hive = Hive(ladle)
    hive.run("CREATE TABLE h (id INT) PARTITIONED BY (k INT) STORED AS PARQUET")
    sqlite.create("id INT, k INT", [(1, 1), (2, 2)])
    assert VALIDATED in ladle.run(hcatalog("import", sqlite), "--validate").stderr
    assert hive.rows("h") == [("1", "1"), ("2", "2")]
