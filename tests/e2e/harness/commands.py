"""The two command lines that most tests start from. `source` is a Database, or the flags that connect to one."""

from .databases import Database


def connection(source: Database | list[str]) -> list[str]:
    return source.flags() if isinstance(source, Database) else source


def importing(source: Database | list[str], table: str = "t", target: object = "out") -> list[str]:
    return ["import", *connection(source), "--table", table, "--target-dir", str(target)]


def querying(source: Database | list[str], query: str, target: object = "out") -> list[str]:
    return ["import", *connection(source), "--query", query, "--target-dir", str(target)]


def exporting(source: Database | list[str], directory: object = "in", table: str = "t") -> list[str]:
    return ["export", *connection(source), "--table", table, "--export-dir", str(directory)]
