"""--max-rows-per-second."""

from harness import files
from harness.commands import exporting, importing


def test_rows_move_no_faster_than_the_limit(ladle, postgres):
    postgres.create("id INT PRIMARY KEY")
    postgres.generate("n", 5000)
    limit = ["--max-rows-per-second", "10000"]
    for command in (importing(postgres), [*exporting(postgres, "out"), "--replace"]):
        report = ladle.report(command, limit)
        assert report["rows"] / report["seconds"] <= 10_000
    assert files.ids() == files.up_to(postgres.count()) == files.up_to(5000)


def test_the_limit_must_be_positive(ladle, sqlite):
    ladle.fail(importing(sqlite), "--max-rows-per-second", "0").mentions("--max-rows-per-second")
