"""An export takes the dialect from the manifest, and notices files that differ from it."""

import pytest

from harness import files
from harness.commands import exporting, importing

FLAGS = ["--fields-terminated-by", ";", "--null-string", "?"]


@pytest.fixture
def target(ladle, sqlite):
    sqlite.create("id INTEGER PRIMARY KEY, s TEXT")
    sqlite.generate("n, CASE WHEN n > 1 THEN 'a,b' END", 3000)
    ladle.run(importing(sqlite, target="in"), "-m", 2, FLAGS)
    sqlite.execute("DELETE FROM t")
    return sqlite


def test_flags_need_no_repeating(ladle, target):
    ladle.run(exporting(target))
    assert target.contents() == [(1, None), *((key, "a,b") for key in range(2, 3001))]


def test_one_listed_file_is_read_by_the_manifest(ladle, target):
    ladle.run(exporting(target, "in/part-m-00001"))
    assert target.count() == len(files.file_text(files.parts("in")[1]).splitlines())


def test_explicit_flag_wins(ladle, target):
    ladle.run(exporting(target), "--input-null-string", "a,b")
    assert target.contents()[:2] == [(1, "?"), (2, None)]


def test_unlisted_file_is_read_by_the_flags(ladle, target):
    files.write("in/added", "0,x;y\n")
    ladle.run(exporting(target))
    assert target.contents()[:3] == [(0, "x;y"), (1, None), (2, "a,b")]


@pytest.mark.parametrize("damage", ["missing", "shortened", "altered"])
def test_damaged_copy_is_noticed(ladle, target, damage):
    part = files.parts("in")[1]
    content = part.read_text()
    part.unlink()
    if damage != "missing":
        part.write_text(content.partition("\n")[2] if damage == "shortened" else content.replace("a,b", "a,c", 1))
    ladle.fail(exporting(target)).mentions(part.name)
    assert target.count() == 0


def test_unreadable_manifest_is_not_ignored(ladle, target):
    files.write("in/.ladle/manifest.json", "{")
    assert "manifest.json" in ladle.fail(exporting(target)).error
