"""Imports, to directories and to Hive tables."""

from collections.abc import Sequence
from dataclasses import replace

from ..cells import Cell, Suite, files_hold
from ..peers import commands, duckdb_commands
from ..places import LADLE, OUTPUT
from ..servers import Server
from ..suites import hadoop
from ..suites.imports import FORMAT_FLAGS
from ..tables import DELIMITER
from . import floors
from .inputs import Inputs
from .shapes import DECIMALS, EVENTS, SHAPES, SMALL, TENTH, Shape

SMALL_JOB_SECONDS = 0.15
# Beside each format's default.
CODECS = {
    "text": ["gzip", "deflate", "bzip2", "zstd", "snappy", "lz4", "lzop"],
    "parquet": ["none", "gzip", "zstd", "lz4"],
    "orc": ["none", "zlib", "zstd", "lz4"],
    "avro": ["deflate", "snappy", "bzip2", "zstd"],
}


def peers(server: Server, shape: Shape, file_format: str, codec: str) -> dict[str, Sequence[object]]:
    """Spark is many times slower than the others, so it runs only where they cannot."""
    table = shape.table
    if file_format == "avro" and codec:
        return (
            {"connectorx": commands.connectorx_import(server, table, "avro", codec)}
            if codec in ("deflate", "snappy")
            else {}
        )
    if file_format == "text" and codec not in ("", "gzip", "zstd"):
        write: commands.Options = {"format": "csv", "sep": DELIMITER, "compression": codec}
        return {"spark": commands.spark_import(server, table, write=write)} if codec != "lzop" else {}
    found: dict[str, Sequence[object]] = {"duckdb": duckdb_commands.import_table(server, table, file_format, codec)}
    # DuckDB reads MySQL on one connection. ConnectorX fails on long decimals, and is given no TLS.
    if file_format == "parquet" and server.protocol == "mysql" and not server.tls and shape is not DECIMALS:
        found["connectorx"] = commands.connectorx_import(server, table)
    return found


class Imports:
    def __init__(self, suite: Suite, inputs: Inputs) -> None:
        self.suite = suite
        self.inputs = inputs

    def drain(self, place: str, server: Server, shape: Shape, connections: int = 2) -> Cell:
        rows = self.inputs.expected(shape).rows
        return floors.drain(f"import/{place}/{shape.name}", server, shape.table, rows, connections)

    def cell(self, name: str, server: Server, shape: Shape, file_format: str, *flags: object) -> Cell:
        command = [LADLE, "import", *server.ladle_flags, "--table", shape.name, *FORMAT_FLAGS[file_format], *flags]
        return Cell(name, command, files_hold(self.inputs.expected(shape), file_format, shape.table))

    def to_files(self, place: str, server: Server, shape: Shape, file_format: str = "parquet", codec: str = "") -> Cell:
        name = f"import/{place}/{shape.name}/{file_format}" + (f"-{codec}" if codec else "")
        flags = ["--target-dir", OUTPUT / "rows", *(["--compression-codec", codec] if codec else [])]
        cell = self.cell(name, server, shape, file_format, *flags)
        return self.suite.contest(cell, peers(server, shape, file_format, codec), self.drain(place, server, shape))

    def on_one_connection(self, server: Server) -> None:
        flags = ["--target-dir", OUTPUT / "rows", "-m", 1]
        cell = self.cell(f"import/{server.name}/events/parquet-m1", server, EVENTS, "parquet", *flags)
        limit = ["SET pg_connection_limit = 1"] if server.name == "postgres" else []
        load, attach = duckdb_commands.attach(server)
        peer = duckdb_commands.run(load, *limit, attach, duckdb_commands.copy("db.events", "parquet"))
        self.suite.contest(cell, {"duckdb": peer}, self.drain(server.name, server, EVENTS, 1))

    def to_hdfs(self, server: Server, file_format: str) -> None:
        flags = ["--target-dir", f"{hadoop.REMOTE}/out", "--cluster", hadoop.CLUSTER]
        cell = self.cell(f"import/{server.name}/events/{file_format}-hdfs", server, EVENTS, file_format, *flags)

        def check(printed: str) -> None:
            hadoop.run(*hadoop.OURS, "-get", f"{hadoop.REMOTE}/out", OUTPUT / "fetched")
            files_hold(self.inputs.expected(EVENTS), file_format, EVENTS.table, "fetched")(printed)

        upload = [*hadoop.THEIRS, "-put", OUTPUT, hadoop.REMOTE]
        peer = commands.in_turn(duckdb_commands.import_table(server, EVENTS.table, file_format), upload)
        remote = replace(cell, check=check, around=hadoop.remote_directory)
        self.suite.contest(remote, {"duckdb+hadoop": peer}, self.drain(server.name, server, EVENTS))

    def to_hive(self, server: Server, file_format: str, *, partitioned: bool = False) -> None:
        """The peers only write the files."""
        name = f"hive-import/{server.name}/events/{file_format}" + ("-partitions" if partitioned else "")
        flags = ["--hive-import", "--cluster", OUTPUT, *(["--hive-partition-key", "store"] if partitioned else [])]
        cell = self.cell(name, server, EVENTS, file_format, *flags)
        peer = duckdb_commands.import_table(server, EVENTS.table, file_format)
        if partitioned:
            peer = duckdb_commands.run(
                *duckdb_commands.attach(server),
                duckdb_commands.copy("db.events", file_format, "", "PARTITION_BY store"),
            )
        in_warehouse = replace(
            cell, check=files_hold(self.inputs.expected(EVENTS), file_format, EVENTS.table, "warehouse")
        )
        self.suite.contest(
            in_warehouse, {"duckdb": replace(cell, command=peer)}, self.drain(server.name, server, EVENTS)
        )


def define(suite: Suite, inputs: Inputs) -> None:
    imports = Imports(suite, inputs)
    postgres = inputs.postgres
    for server in inputs.main_servers:
        cells = {shape: imports.to_files(server.name, server, shape) for shape in (*SHAPES, TENTH)}
        suite.bound_seconds(cells[SMALL], SMALL_JOB_SECONDS)
        suite.bound_growth(cells[EVENTS], cells[TENTH])
        imports.on_one_connection(server)
    for server in inputs.other_servers:
        imports.to_files(server.name, server, EVENTS)
        suite.bound_seconds(imports.to_files(server.name, server, SMALL), SMALL_JOB_SECONDS)
    for server in inputs.with_tls:
        imports.to_files(f"{server.name}-tls", server, EVENTS)
    for server in inputs.far_away:
        for shape in (SMALL, TENTH):
            imports.to_files(f"{server.name}-20ms", server, shape)
    for file_format in ("text", "orc"):
        for shape in SHAPES:
            imports.to_files(postgres.name, postgres, shape, file_format)
    imports.to_files(postgres.name, postgres, EVENTS, "avro")
    for file_format, codecs in CODECS.items():
        for codec in codecs:
            # A tenth of the rows takes bzip2 as long as all of them take the others.
            imports.to_files(postgres.name, postgres, TENTH if codec == "bzip2" else EVENTS, file_format, codec)
    for file_format in ("text", "parquet"):
        imports.to_hdfs(postgres, file_format)
    for file_format in ("text", "parquet", "orc"):
        imports.to_hive(postgres, file_format)
    imports.to_hive(postgres, "parquet", partitioned=True)
