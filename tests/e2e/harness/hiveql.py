"""Runs statements through `ladle sql`."""

from pathlib import Path

from .ladle import Ladle, Result


class HiveQL:
    def __init__(self, ladle: Ladle) -> None:
        self.ladle = ladle

    def __call__(self, *statements: str) -> list[str]:
        """Asserts success, and returns the lines printed."""
        return self.ladle.run("sql", stdin="; ".join(statements)).stdout.splitlines()

    def fail(self, *statements: str) -> Result:
        return self.ladle.fail("sql", stdin="; ".join(statements))

    def directory(self, table: str) -> Path:
        """Of a managed table."""
        return self.ladle.cluster / "warehouse" / table.replace(".", ".db/")
