"""A real HDFS and metastore: file copies against Hadoop's own shell, an import, and many partitions."""

import hashlib
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..cells import Cell, Suite, require_equal
from ..dataset import Dataset
from ..places import LADLE, OUTPUT, SCRATCH, SERVICES
from ..tables import LINEITEM
from .imports import Imports

CLUSTER = SERVICES / "hadoop4"
OURS: list[object] = [LADLE, "fs", "--cluster", CLUSTER]
THEIRS: list[object] = [CLUSTER / "hadoop-fs"]
REMOTE = "/tmp/ladle-bench"
DATABASE = "ladle_bench"
# At scale 1: the number of files and the bytes of each, and the most that ladle may take of the shell's time.
SHAPES = {"large": (1, 1_000_000_000, 1.0), "small": (2_000, 10_000, 0.5)}
PARTITIONS = 2_000


def run(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def digests(directory: Path) -> dict[str, str]:
    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha1").hexdigest()

    return {path.name: digest(path) for path in directory.iterdir() if not path.name.startswith(".")}


@contextmanager
def remote_directory() -> Iterator[None]:
    removal = [*OURS, "-rm", "-r", "-f", "-skipTrash", REMOTE]
    run(*removal)
    run(*OURS, "-mkdir", REMOTE)
    try:
        yield
    finally:
        run(*removal)


def copy_cells(suite: Suite, shape: str, count: int, size: int, at_most: float) -> None:
    source, copy = SCRATCH / "files", OUTPUT / "files"
    upload, download = ["-put", source, REMOTE], ["-get", f"{REMOTE}/files", OUTPUT]

    @contextmanager
    def with_files(uploaded: bool) -> Iterator[None]:
        source.mkdir()
        block = random.Random(0).randbytes(min(size, 1_000_000))
        for number in range(count):
            with (source / f"file-{number}").open("wb") as file:
                file.writelines(b"%d %d" % (number, at) + block for at in range(size // len(block)))
        with remote_directory():
            if uploaded:
                run(*OURS, *upload)
            yield

    def check_copy(_: str) -> None:
        require_equal(digests(copy) == digests(source), True)

    def check_upload(_: str) -> None:
        run(*OURS, *download)
        check_copy("")

    for verb, words, check, uploaded in (("put", upload, check_upload, False), ("get", download, check_copy, True)):
        around = partial(with_files, uploaded)
        ours = suite.add(Cell(f"hdfs/{verb}-{shape}/ladle", [*OURS, *words], check, around))
        theirs = suite.add(Cell(f"hdfs/{verb}-{shape}/hadoop", [*THEIRS, *words], check, around, is_peer=True))
        suite.bound_time(ours, at_most, theirs)


def import_cells(suite: Suite, dataset: Dataset) -> None:
    local = Imports(dataset.servers[0], LINEITEM, dataset.expected("lineitem")).ladle("parquet", 2)

    def check(printed: str) -> None:
        run(*THEIRS, "-get", f"{REMOTE}/rows", OUTPUT)
        local.check(printed)

    command = [f"{REMOTE}/rows" if word == OUTPUT / "rows" else word for word in local.command]
    remote = suite.add(Cell("hdfs/import/to-hdfs", [*command, "--cluster", CLUSTER], check, remote_directory))
    suite.bound_time(remote, 1.2, suite.add(replace(local, name="hdfs/import/to-local-disk")))


def partition_cell(count: int) -> Cell:
    sql: list[object] = [LADLE, "sql", "--cluster", CLUSTER, "-e"]
    table = f"{DATABASE}.t"

    @contextmanager
    def with_table() -> Iterator[None]:
        definition = f"CREATE EXTERNAL TABLE {table} (id int) PARTITIONED BY (k int) LOCATION '{REMOTE}/t'"
        with remote_directory():
            run(*sql, f"DROP DATABASE IF EXISTS {DATABASE} CASCADE; CREATE DATABASE {DATABASE}; {definition}")
            run(*OURS, "-mkdir", *(f"{REMOTE}/t/k={number}" for number in range(count)))
            yield

    def check(_: str) -> None:
        require_equal(len(run(*sql, f"SHOW PARTITIONS {table}").splitlines()), count)

    return Cell(f"hdfs/register-{count}-partitions/ladle", [*sql, f"MSCK REPAIR TABLE {table}"], check, with_table)


def define(suite: Suite, dataset: Dataset) -> None:
    def scaled(number: int) -> int:
        return max(round(number * dataset.scale), 1)

    for shape, (count, size, at_most) in SHAPES.items():
        copy_cells(suite, shape, scaled(count) if count > 1 else 1, size if count > 1 else scaled(size), at_most)
    import_cells(suite, dataset)
    suite.add(partition_cell(scaled(PARTITIONS)))
