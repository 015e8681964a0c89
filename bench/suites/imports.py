"""Database to files, against a drain and the peers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..cells import Cell, Suite, Target, files_hold, require_equal
from ..dataset import COPIES, Dataset
from ..digest import Digest
from ..peers import commands, duckdb_commands
from ..places import LADLE, OUTPUT
from ..servers import Server
from ..tables import ARTICLES, ATTACHMENTS, DELIMITER, LINEITEM, Table

FORMAT_FLAGS = {
    "text": ["--fields-terminated-by", DELIMITER],
    "parquet": ["--as-parquetfile"],
    "orc": ["--as-orcfile"],
    "avro": ["--as-avrodatafile"],
}
TIMES_THE_DRAIN = {
    ("text", 2): 1.25,
    ("parquet", 2): 1.35,
    ("orc", 2): 1.7,
    ("avro", 2): 1.5,
    ("text", 1): 1.15,
    ("parquet", 1): 1.15,
}
FAR_KEY = 1_800_000_000_000_000_000
# One column of each type shows whether memory grows with the rows, in far less time than all sixteen.
TENFOLD_COLUMNS = "l_orderkey,l_partkey,l_extendedprice,l_shipdate,l_comment"


class Imports:
    """The cells that read one table of one server."""

    def __init__(self, server: Server, table: Table, expected: Digest) -> None:
        self.server = server
        self.table = table
        self.expected = expected
        self.prefix = f"import/{server.name}/{table.name}"

    def drain(self, connections: int) -> Cell:
        server = self.server
        queries = server.halves(self.table) if connections == 2 else [f"SELECT * FROM {self.table.name}"]
        return Cell(
            f"{self.prefix}/drain-m{connections}",
            server.drain(queries),
            lambda printed: require_equal(int(printed), self.expected.rows),
            around=self._warmed,
        )

    def ladle(self, file_format: str, mappers: int, *flags: str) -> Cell:
        source = [*self.server.ladle_flags, "--table", self.table.name, "-m", mappers, *flags]
        return Cell(
            f"{self.prefix}/ladle-{file_format}-m{mappers}",
            [LADLE, "import", *source, "--target-dir", OUTPUT / "rows", *FORMAT_FLAGS[file_format]],
            files_hold(self.expected, file_format, self.table),
        )

    def peer(self, name: str, file_format: str, command: list[object]) -> Cell:
        check = files_hold(self.expected, file_format, self.table)
        return Cell(f"{self.prefix}/{name}-{file_format}", command, check, is_peer=True)

    def peers(self) -> dict[str, list[Cell]]:
        source = self.server, self.table
        return {
            "text": [
                self.peer("duckdb", "text", duckdb_commands.import_table(*source, "text")),
                self.peer("sling", "text", commands.sling_import(*source)),
            ],
            "parquet": [
                self.peer("duckdb", "parquet", duckdb_commands.import_table(*source, "parquet")),
                self.peer("connectorx", "parquet", commands.connectorx_import(*source)),
                self.peer("spark", "parquet", commands.spark_import(*source)),
            ],
        }

    @contextmanager
    def _warmed(self) -> Iterator[None]:
        """A drain is the first to read its table, and must not be the one who fetches it from disk."""
        self.server.sql(self.table.digest_query(self.table.name))
        yield


def remove_far_key(server: Server) -> None:
    server.sql(f"DELETE FROM lineitem WHERE l_orderkey = {FAR_KEY}")


def far_key_cell(server: Server, even: Digest) -> Cell:
    @contextmanager
    def with_far_key() -> Iterator[None]:
        copied = ", ".join(list(LINEITEM.columns)[1:-1])
        server.sql(f"INSERT INTO lineitem SELECT {FAR_KEY}, {copied}, '' FROM lineitem LIMIT 1")
        try:
            yield
        finally:
            remove_far_key(server)

    cell = Imports(server, LINEITEM, Digest(even.rows + 1, even.keys + FAR_KEY, even.characters)).ladle("parquet", 2)
    return replace(cell, name=f"{cell.name}-far-key", around=with_far_key)


def define_lineitem(suite: Suite, server: Server, expected: Digest) -> None:
    remove_far_key(server)  # In case a run was killed.
    imports = Imports(server, LINEITEM, expected)
    drains = {connections: suite.add(imports.drain(connections)) for connections in (2, 1)}
    ladle = {shape: suite.add(imports.ladle(*shape)) for shape in TIMES_THE_DRAIN}
    for (file_format, mappers), ratio in TIMES_THE_DRAIN.items():
        suite.bound_time(ladle[file_format, mappers], ratio, drains[mappers])
    suite.bound_time(suite.add(far_key_cell(server, expected)), 1.15, ladle["parquet", 2])
    for file_format in FORMAT_FLAGS:
        validated = imports.ladle(file_format, 2, "--validate")
        suite.bound_time(suite.add(replace(validated, name=f"{validated.name}-validate")), 1.4, ladle[file_format, 2])
    for file_format, peers in imports.peers().items():
        suite.cells += peers
        cell = ladle[file_format, 2]
        suite.targets.append(Target(f"{cell.name}: wall time over the best peer's", "wall", [cell], peers, 1))
        suite.targets.append(Target(f"{cell.name}: client CPU over the best peer's", "cpu", [cell], peers, 0.5))


def define_articles(suite: Suite, server: Server, expected: Digest) -> None:
    imports = Imports(server, ARTICLES, expected)
    suite.cells += [imports.drain(2), *(imports.ladle(file_format, 2) for file_format in FORMAT_FLAGS)]
    for peers in imports.peers().values():
        suite.cells += peers


def define_memory(suite: Suite, server: Server, dataset: Dataset) -> None:
    lineitem = dataset.expected("lineitem")
    tenfold = Imports(server, replace(LINEITEM, name=f"lineitem_x{COPIES}"), lineitem.times(COPIES))
    attachments = Imports(server, ATTACHMENTS, dataset.expected("attachments", ATTACHMENTS))
    cells = [
        Imports(server, LINEITEM, lineitem).ladle("orc", 4),
        tenfold.ladle("parquet", 4, "--split-by", LINEITEM.key, "--columns", TENFOLD_COLUMNS),
        *(attachments.ladle(file_format, 4) for file_format in FORMAT_FLAGS),
    ]
    for cell in cells:
        suite.bound_memory(suite.add(cell))


def define(suite: Suite, dataset: Dataset) -> None:
    for server in dataset.servers:
        define_lineitem(suite, server, dataset.expected("lineitem"))
        define_articles(suite, server, dataset.expected("articles", ARTICLES))
        define_memory(suite, server, dataset)
