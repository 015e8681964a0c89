"""Incremental imports and saved jobs."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .databases import Database
from .ladle import Ladle, Result


def by_append(column: str = "id") -> list[str]:
    return ["--incremental", "append", "--check-column", column]


def by_time(column: str = "u") -> list[str]:
    return ["--incremental", "lastmodified", "--check-column", column]


def next_value(result: Result) -> str:
    (value,) = re.findall(r"INFO tool.ImportTool:   --last-value (.*)", result.stderr)
    return value


class SavedJob:
    def __init__(self, ladle: Ladle, *command: object, store: list[str] | None = None, name: str = "j") -> None:
        self._ladle = ladle
        self._prefix = ["job", *(store or [])]
        self.name = name
        self.command = [*self._prefix, "--exec", name]
        ladle.run(self._prefix, "--create", name, "--", *command)

    def run(self, *overrides: object, **options) -> Result:
        return self._ladle.run(self.command, "--", *overrides, **options)

    def shown(self) -> dict[str, str]:
        lines = self._ladle.run(self._prefix, "--show", self.name).stdout.splitlines()
        return dict(line.split(" = ", 1) for line in lines[4:])

    @property
    def watermark(self) -> str | None:
        return self.shown().get("incremental.last.value")


@contextmanager
def open_transaction(database: Database, *statements: str) -> Iterator:
    """Gives a cursor in a transaction that has run the statements, and commits it at the end."""
    with closing(database.connect()) as connection, closing(connection.cursor()) as cursor:
        for statement in ("BEGIN", *statements):
            cursor.execute(statement)
        yield cursor
        cursor.execute("COMMIT")
