"""Bad input is located, and its likely cause named."""

import pytest

from harness import files
from harness.commands import exporting

CAUSES = {
    "tabs": (b"1\tash\t3\n", ["line 1", "--input-fields-terminated-by"]),
    "hive's delimiter": (b"1\x01ash\x013\n", ["line 1", r"\001"]),
    "header": (b"id,name,height\n1,ash,3\n", ["line 1", "--header"]),
    "quoted": (b'1,"ash, tall",3\n', ["line 1", "--csv"]),
    "all quoted": (b'"1","ash","3"\n', ["line 1", "--csv"]),
    "too few fields": (b"1,ash,3\n2,elm\n", ["line 2", "fields"]),
    "too many fields": (b"1,ash,3\n2,elm,4,5\n", ["line 2", "fields"]),
    "other encoding": ("1,白蜡树,3\n".encode("gbk"), ["line 1", "--input-encoding"]),
}


def create_trees(db) -> None:
    db.create("id INT PRIMARY KEY, name VARCHAR(20), height INT")


@pytest.mark.parametrize(("content", "named"), CAUSES.values(), ids=CAUSES)
def test_likely_cause(ladle, sqlite, content, named):
    create_trees(sqlite)
    files.write("in/trees.txt", content)
    ladle.fail(exporting(sqlite)).mentions("trees.txt", *named)
    assert sqlite.count() == 0


def test_other_null_text_suggests_the_flag(ladle, sqlite):
    create_trees(sqlite)
    files.write("in/trees.txt", "1,ash,\\N\n")
    ladle.fail(exporting(sqlite), "--input-null-non-string", "-").mentions("height", "--input-null-non-string")


def test_unparsable_value_names_file_line_column_and_value(ladle, db):
    create_trees(db)
    files.write("in/trees.txt", "1,ash,3\n\n2,elm,lofty\n")
    ladle.fail(exporting(db)).mentions("trees.txt", "line 3", "height", "lofty")


def test_lines_are_counted_as_an_editor_does(ladle, sqlite):
    create_trees(sqlite)
    files.write("in/trees.txt", 'id,name,height\n1,"ash\ntree",3\n2,elm,lofty\n')
    ladle.fail(exporting(sqlite), "--csv", "--header").mentions("line 4")


def test_quote_that_never_closes(ladle, sqlite):
    sqlite.create("id INT, name TEXT")
    files.write("in/trees.txt", '1,ash\n2,"elm\n3,oak\n')
    ladle.fail(exporting(sqlite), "--csv").mentions("line 2")


def test_row_that_the_server_refuses_is_located(ladle, db):
    db.create("id INT PRIMARY KEY, name VARCHAR(20) UNIQUE, height INT", [(0, "rowan", 1)])
    lines = [f"{key},{'rowan' if key == 3456 else key},1\n" for key in files.up_to(5000)]
    files.write("in/trees.txt", "".join(lines))
    ladle.fail(exporting(db)).mentions("trees.txt", "line 3456", "rowan")


def test_lossy_fields_pads_and_drops_as_sqoop_does(ladle, sqlite):
    create_trees(sqlite)
    files.write("in/trees.txt", "1,ash,3\n2,elm\n3,oak,5,extra\n")
    assert ladle.report(exporting(sqlite), "--lossy", "fields")["lossy"] == {"fields": 2}
    assert sqlite.contents() == [(1, "ash", 3), (2, "elm", None), (3, "oak", 5)]
