"""Whole trees of files: `fs` and `migrate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..cells import Cell, Suite, files_hold
from ..places import LADLE, OUTPUT, SCRATCH
from ..suites import conversions, hadoop
from . import floors
from .conversions import partitioned_table
from .inputs import Inputs
from .shapes import EVENTS, TENTH, Shape


def copy(suite: Suite, inputs: Inputs, shape: Shape, form: str) -> Cell:
    folder = inputs.folder(shape, form)
    words = ["-cp", folder.as_uri(), OUTPUT.as_uri()]
    check = files_hold(inputs.expected(shape), "text", shape.table)
    cell = Cell(f"fs/{shape.name}/cp-{form}", [LADLE, "fs", *words], check)
    return suite.contest(cell, {"hadoop": [*hadoop.THEIRS, *words]}, floors.plain_copy(folder))


def put_and_get(suite: Suite, inputs: Inputs, shape: Shape, form: str) -> None:
    folder, remote = inputs.folder(shape, form), f"{hadoop.REMOTE}/rows"
    upload, download = ["-put", folder, remote], ["-get", remote, OUTPUT]
    check = files_hold(inputs.expected(shape), "text", shape.table)

    def check_upload(printed: str) -> None:
        hadoop.run(*hadoop.OURS, *download)
        check(printed)

    @contextmanager
    def uploaded() -> Iterator[None]:
        with hadoop.remote_directory():
            hadoop.run(*hadoop.OURS, *upload)
            yield

    for verb, words, cell in (
        ("put", upload, Cell("", [], check_upload, hadoop.remote_directory)),
        ("get", download, Cell("", [], check, uploaded)),
    ):
        ours = replace(cell, name=f"fs/{shape.name}/{verb}-{form}-hdfs", command=[*hadoop.OURS, *words])
        # Hadoop's shell is quickest with as many threads as ladle has.
        theirs = [*hadoop.THEIRS, words[0], "-t", 8, *words[1:]]
        suite.contest(ours, {"hadoop": theirs}, floors.plain_copy(folder))


def migrate(suite: Suite, inputs: Inputs, shape: Shape, form: str) -> Cell:
    """Between embedded clusters. The peer only copies the files."""
    folder, source = inputs.folder(shape, form), SCRATCH / "source"
    plain_table = [conversions.external("original", shape.table, folder, "parquet")]

    @contextmanager
    def with_source() -> Iterator[None]:
        statements = partitioned_table(folder) if form == "partitions" else plain_table
        hadoop.run(LADLE, "sql", "--cluster", source, "-e", "; ".join(statements))
        yield

    ours = [LADLE, "migrate", "--from", source, "--to", OUTPUT, "--table", "default.original"]
    check = files_hold(inputs.expected(shape), "parquet", shape.table, "warehouse")
    peer = [*hadoop.THEIRS, "-cp", "-t", 8, folder.as_uri(), (OUTPUT / "warehouse").as_uri()]
    cell = Cell(f"migrate/{shape.name}/{form}", ours, check, with_source)
    return suite.contest(cell, {"hadoop": peer}, floors.plain_copy(folder))


def define(suite: Suite, inputs: Inputs) -> None:
    copy(suite, inputs, EVENTS, "text")
    suite.bound_growth(*(copy(suite, inputs, shape, "text-files") for shape in (EVENTS, TENTH)))
    put_and_get(suite, inputs, EVENTS, "text")
    put_and_get(suite, inputs, TENTH, "text-files")
    migrate(suite, inputs, EVENTS, "parquet")
    for form in ("parquet-files", "partitions"):
        suite.bound_growth(*(migrate(suite, inputs, shape, form) for shape in (EVENTS, TENTH)))
