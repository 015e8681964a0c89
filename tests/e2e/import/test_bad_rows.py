"""--max-errors and --reject-file on import."""

import json
from pathlib import Path

from harness import files
from harness.commands import importing
from harness.hive import Hive, hcatalog

REJECTING = ["--max-errors", "3", "--reject-file", "rejects"]


def rejects() -> list[dict]:
    return sorted(map(json.loads, Path("rejects").read_text().splitlines()), key=lambda entry: entry["key"])


def test_good_rows_arrive_and_bad_ones_are_kept(ladle, db):
    db.create("id INT PRIMARY KEY, s VARCHAR(9), n VARCHAR(9)")
    db.generate("n, 'fine', '1'", 3000)
    db.execute("UPDATE t SET s = 'a,b' WHERE id IN (1, 3000)", "UPDATE t SET n = 'many' WHERE id = 2")
    report = ladle.report(importing(db), REJECTING, "--map-column-java", "n=Integer", "--validate")
    assert (report["rows"], report["rejected"]) == (2997, 3)
    assert files.ids() == list(range(3, 3000))
    assert sum(file["rows"] for file in files.manifest()["files"]) == 2997
    assert [(entry["key"], entry["column"]) for entry in rejects()] == [("id=1", "s"), ("id=2", "n"), ("id=3000", "s")]
    assert rejects()[0]["record"] == "1\ta,b\t1"


def test_one_too_many_publishes_nothing(ladle, sqlite):
    sqlite.create("id INT PRIMARY KEY, s TEXT", [(n, "a,b") for n in range(4)])
    ladle.fail(importing(sqlite), REJECTING).mentions("--max-errors")
    assert files.names(".") == ["rejects"]


def test_a_table_takes_the_rows_that_its_text_can_hold(ladle, sqlite):
    hive = Hive(ladle)
    hive.run("CREATE TABLE h (id TINYINT, s STRING)")
    sqlite.create("id INT PRIMARY KEY, s TEXT", [(1, "a"), (2, "two\nlines"), (3, "c"), (999, "d")])
    ladle.run(hcatalog("import", sqlite), REJECTING)
    assert hive.text("h") == "1\x01a\n3\x01c\n"
    assert [entry["key"] for entry in rejects()] == ["id=2", "id=999"]
