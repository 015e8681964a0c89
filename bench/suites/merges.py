"""Merging 1% new rows into lineitem, against rewriting it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from ..cells import Cell, Suite, files_hold
from ..dataset import Dataset
from ..places import LADLE, OUTPUT
from ..tables import LINEITEM
from . import conversions
from .imports import FORMAT_FLAGS

# These rows lie evenly spread, so that every batch of old rows loses some.
CONDITIONS = {"old": "1 = 1", "new": "l_partkey % 100 = 0"}


def define_format(suite: Suite, dataset: Dataset, file_format: str) -> None:
    old, new = (dataset.folder(f"merge-{side}", file_format) for side in CONDITIONS)
    expected = dataset.expected("lineitem")

    @contextmanager
    def imported() -> Iterator[None]:
        for folder, condition in zip((old, new), CONDITIONS.values(), strict=True):
            if not folder.exists():
                source = [*dataset.servers[0].ladle_flags, "--table", LINEITEM.name, "--where", condition, "-m", 2]
                target = ["--target-dir", folder, "--no-manifest", "--bindir", dataset.directory]
                command = [
                    LADLE,
                    "import",
                    "--cluster",
                    dataset.directory / "cluster",
                    *source,
                    *target,
                    *FORMAT_FLAGS[file_format],
                ]
                subprocess.run(list(map(str, command)), check=True, capture_output=True)
        yield

    rewriting = conversions.ladle(old, file_format, file_format)
    check = files_hold(expected, file_format, LINEITEM, "warehouse")
    rewrite = suite.add(Cell(f"merge/{file_format}/rewrite", rewriting, check, imported))

    sides = ["--onto", old, "--new-data", new, "--jar-file", dataset.directory / f"{LINEITEM.name}.jar"]
    result = ["--merge-key", ",".join(LINEITEM.primary_key), "--target-dir", OUTPUT / "rows", "-m", 2]
    check = files_hold(expected, file_format, LINEITEM)
    merge = suite.add(Cell(f"merge/{file_format}/ladle", [LADLE, "merge", *sides, *result], check, imported))
    suite.bound_time(merge, 1.5, rewrite)
    suite.bound_memory(merge)


def define(suite: Suite, dataset: Dataset) -> None:
    for file_format in ("text", "parquet"):
        define_format(suite, dataset, file_format)
