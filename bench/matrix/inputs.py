"""Generates the matrix's files and loads its tables, once for each scale."""

import shutil
from functools import cache
from pathlib import Path

import polars
import pyarrow.orc
import pyarrow.parquet

from .. import digest
from ..dataset import LOADABLE_TEXT
from ..digest import Digest
from ..link import behind_link
from ..places import LADLE, STORE
from ..servers import MariaDb, MySql, Postgres, Server, Sqlite
from ..suites.conversions import external
from ..suites.hadoop import run
from .shapes import BLOBS, EVENTS, PARTITIONS, SHAPES, SMALL, TENTH, Shape

SMALL_FILES = 10_000


class Inputs:
    def __init__(self, scale: float) -> None:
        self.scale = scale
        name = f"matrix_{scale:g}".replace(".", "_")
        self.directory = STORE / name
        self.postgres, self.mysql = Postgres(name), MySql(name)
        self.main_servers: list[Server] = [self.postgres, self.mysql]
        self.other_servers: list[Server] = [MariaDb(name), Sqlite(name)]
        self.with_tls: list[Server] = [Postgres(name, tls=True), MySql(name, tls=True)]
        self.far_away = [behind_link(server) for server in self.main_servers]

    def folder(self, shape: Shape, form: str) -> Path:
        """Every shape has `text` and `parquet`, in two files. See `_vary` for the other forms."""
        return self.directory / f"{shape.name}-{form}"

    def expected(self, shape: Shape) -> Digest:
        return digest_of(self.folder(shape, "parquet"), shape)

    def prepare(self) -> None:
        done = self.directory / "complete"
        if not done.exists():
            print(f"Generating {self.directory}", flush=True)
            shutil.rmtree(self.directory, ignore_errors=True)
            for shape in (*SHAPES, TENTH):
                self._generate(shape)
            self._vary()
            done.touch()
        for server in self.main_servers:
            self._load(server, [*SHAPES, TENTH])
        for server in self.other_servers:
            self._load(server, [EVENTS, SMALL])

    def _new_folder(self, shape: Shape, form: str) -> Path:
        self.folder(shape, form).mkdir(parents=True)
        return self.folder(shape, form)

    def _generate(self, shape: Shape) -> None:
        count = shape.rows if shape is SMALL else max(round(shape.rows * self.scale), 2)
        text, parquet = self._new_folder(shape, "text"), self._new_folder(shape, "parquet")
        spelled = "* REPLACE ('\\\\x' || hex(content) AS content)" if shape is BLOBS else "*"
        with digest.open_duckdb() as connection:
            connection.execute(f"CREATE TABLE t AS {shape.query(count)}")
            for part, side in enumerate(("<=", ">")):
                half = f"FROM t WHERE id {side} {count // 2} ORDER BY id"
                connection.execute(f"COPY (SELECT {spelled} {half}) TO '{text}/part-{part}' ({LOADABLE_TEXT})")
                rows = connection.execute(half).to_arrow_table()
                group_rows = max(1, (64 << 20) * rows.num_rows // rows.nbytes)
                pyarrow.parquet.write_table(rows, parquet / f"part-{part}", row_group_size=min(group_rows, 1 << 20))

    def _vary(self) -> None:
        orc, avro, gzip = (self._new_folder(EVENTS, form) for form in ("orc", "avro", "gzip"))
        for file in sorted(self.folder(EVENTS, "parquet").iterdir()):
            rows = pyarrow.parquet.read_table(file)
            pyarrow.orc.write_table(rows, orc / file.name, compression="snappy")
            with pyarrow.output_stream(gzip / f"{file.name}.gz") as packed:
                packed.write((self.folder(EVENTS, "text") / file.name).read_bytes())
        self._write_avro(avro)
        for shape, share in ((EVENTS, 1), (TENTH, 10)):
            self._scatter(shape, SMALL_FILES // share, PARTITIONS // share)

    def _write_avro(self, folder: Path) -> None:
        """With ladle, since no quick peer writes the times and decimals that Hive reads."""
        tables = [
            external("original", EVENTS.table, self.folder(EVENTS, "parquet"), "parquet"),
            external("converted", EVENTS.table, folder, "avro"),
        ]
        statements = "; ".join([*tables, "INSERT INTO converted SELECT * FROM original"])
        run(LADLE, "sql", "--cluster", self.directory / "cluster", "-e", statements)

    def _scatter(self, shape: Shape, file_count: int, partition_count: int) -> None:
        """`text-files` and `parquet-files` are the rows in many files, and `partitions` in directories by `store`."""
        rows = pyarrow.parquet.read_table(self.folder(shape, "parquet"))
        lines = b"".join(map(Path.read_bytes, sorted(self.folder(shape, "text").iterdir()))).splitlines(keepends=True)
        text, parquet = self._new_folder(shape, "text-files"), self._new_folder(shape, "parquet-files")
        each = -(-rows.num_rows // file_count)
        for start in range(0, rows.num_rows, each):
            (text / f"part-{start:08}").write_bytes(b"".join(lines[start : start + each]))
            pyarrow.parquet.write_table(rows.slice(start, each), parquet / f"part-{start:08}")
        frame = polars.DataFrame(rows).with_columns(polars.col("store") % partition_count)
        for (store,), part in frame.partition_by("store", as_dict=True, include_key=False).items():
            directory = self.folder(shape, "partitions") / f"store={store}"
            directory.mkdir(parents=True)
            pyarrow.parquet.write_table(part.to_arrow(compat_level=polars.CompatLevel.oldest()), directory / "part-0")

    def _load(self, server: Server, shapes: list[Shape]) -> None:
        if server.has("complete"):
            return
        print(f"Loading {self.directory.name} into {server.name}", flush=True)
        server.recreate_database()
        for shape in shapes:
            server.create(shape.name, shape.table)
            for file in sorted(self.folder(shape, "text").iterdir()):
                server.load(shape.name, shape.table, file)
            server.settle(shape.name)
        server.sql("CREATE TABLE complete (id INT)")


@cache
def digest_of(parquet: Path, shape: Shape) -> Digest:
    return digest.of_files(parquet, "parquet", shape.table)
