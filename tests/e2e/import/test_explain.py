"""--explain shows the plan and moves nothing."""

import re

from harness import files
from harness.commands import importing, querying


def test_explain_shows_types_and_splits_and_changes_nothing(ladle, db):
    db.create("id INT PRIMARY KEY, price DECIMAL(11,3)")
    db.generate("n, n", 20_000)
    files.write("out/old", "kept")
    before = files.tree()
    shown = ladle.run(importing(db), "--delete-target-dir", "--as-parquetfile", "-m", 2, "--explain").stdout
    assert files.tree() == before
    assert re.search(r"price .*(numeric|decimal)\(11, ?3\).*decimal\(11, ?3\)", shown, re.IGNORECASE), shown
    assert len(re.findall(r"SELECT .* FROM ", shown)) >= 2, shown
    assert "rows" in shown


def test_explain_of_a_query_draws_the_split_column_and_prints_sql_that_covers_the_rows(ladle, db):
    db.create("id INT PRIMARY KEY")
    db.generate("n", 20_000)
    query = "SELECT id FROM t WHERE $CONDITIONS"
    shown = ladle.run(querying(db, query), "--split-by", "id", "-m", 3, "--explain").stdout
    splits = re.findall(r"SELECT .*", shown)
    assert len(splits) == 3, shown
    assert sorted(key for split in splits for (key,) in db.rows(split)) == files.up_to(20_000)
    assert len(re.findall(r"[#█]{2,}", shown)) >= 3, shown
    assert files.tree() == {}
