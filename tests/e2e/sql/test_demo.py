import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.ladle import BINARY
from harness.services import REPOSITORY


def test_the_demo_brings_the_right_answer_back(ladle):
    Path("examples").mkdir()
    script = Path(shutil.copy(REPOSITORY / "examples/demo.sh", "examples")).resolve()
    ladle.run(program=script, env={"PATH": f"{BINARY.parent}:{os.defpath}"})
    with closing(sqlite3.connect("build/demo/shop.db")) as shop:
        expected = shop.execute(
            """SELECT region, product, count(*), round(sum(quantity * price), 2) FROM orders
            WHERE region <> 'west' AND day < '2024-07-01' GROUP BY 1, 2 ORDER BY 1, 2"""
        ).fetchall()
        assert len(expected) == 8
        assert shop.execute("SELECT * FROM revenue ORDER BY 1, 2").fetchall() == expected
