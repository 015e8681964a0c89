"""Each command that writes, as a series of rounds. Round g delivers rows of its own, to replace or join the others."""

from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path

from . import files
from .commands import exporting, importing
from .databases import Postgres, Sqlite
from .hadoop import Hadoop
from .hive import hcatalog
from .increments import by_append
from .ladle import Ladle

Rows = list[tuple[int, int]]  # Each row's id and round, sorted.


def rows_of(round_number: int, first_id: int = 0) -> Rows:
    return [(first_id + n, round_number) for n in range(10)]


def as_text(rows: Rows) -> str:
    return "".join(f"{key},{round_number}\n" for key, round_number in rows)


class Site:
    """A source database, and an embedded cluster or a real one."""

    def __init__(self, ladle: Ladle, postgres: Postgres, hadoop: Hadoop | None) -> None:
        self.ladle = ladle
        self.postgres = postgres
        self.hadoop = hadoop
        self.root = hadoop.root if hadoop else str(Path.cwd())
        self.database = hadoop.database if hadoop else "d"
        self.source = postgres.flags(sslmode="disable", gssencmode="disable", socketTimeout=5, connectTimeout=5)
        if hadoop:
            ladle.env |= hadoop.variables()
        self.sql(f"CREATE DATABASE {self.database}")
        postgres.create("id INT PRIMARY KEY, g INT")

    def sql(self, *statements: str) -> list[str]:
        return self.ladle.run("sql", "-e", "; ".join(statements)).stdout.splitlines()

    def write(self, name: str, rows: Rows) -> str:
        path = f"{self.root}/{name}"
        if self.hadoop:
            self.hadoop.write(path, as_text(rows).encode(), overwrite="true")
        else:
            files.write(path, as_text(rows))
        return path

    def set_source(self, rows: Rows) -> None:
        self.postgres.execute("DELETE FROM t")
        self.postgres.insert("t", rows)

    def table_rows(self) -> Rows:
        return sorted(tuple(map(int, line.split("\t"))) for line in self.sql(f"SELECT id, g FROM {self.database}.h"))

    def directory_rows(self) -> Rows:
        """As ladle reads them, which finishes a dead job's work. A plain reader must then see the same."""
        with closing((seen := Sqlite(self.ladle.home / "seen.db")).connection):
            seen.execute("DROP TABLE IF EXISTS t")
            seen.create("id INT, g INT")
            result = self.ladle.attempt(exporting(seen, f"{self.root}/out"))
            if result.status != 0:
                assert "does not exist" in result.error
                return []
            rows = sorted(seen.contents())
        assert [key for key, _ in rows] == (self.hadoop.ids(f"{self.root}/out") if self.hadoop else files.ids())
        return rows

    def litter(self) -> list[str]:
        if not self.hadoop:
            return [str(path) for path in Path.cwd().parent.rglob(".ladle-staging*")]
        database = f"/user/hive/warehouse/{self.database}.db"
        directories = [
            path for path in (self.root, f"{self.root}/out", database, f"{database}/h") if self.hadoop.status(path)
        ]
        return [
            f"{path}/{name}" for path in directories for name in self.hadoop.names(path) if ".ladle-staging" in name
        ]


class WritingJob(ABC):
    # Whether running it again is right even if its rows are already there.
    is_repeatable = True
    # Whether each round begins by removing the target.
    starts_afresh = False

    def __init__(self, site: Site) -> None:
        self.site = site

    @abstractmethod
    def prepare(self, g: int, before: Rows) -> tuple[list, Rows]:
        """Sets a round's input up. Returns its command, and what the target then holds."""

    def target(self) -> Rows:
        return self.site.directory_rows()


class ReplacingImport(WritingJob):
    def prepare(self, g, before):
        self.site.set_source(rows_of(g))
        return [*importing(self.site.source, target=f"{self.site.root}/out"), "--delete-target-dir"], rows_of(g)


class AppendingImport(WritingJob):
    is_repeatable = False

    def prepare(self, g, before):
        self.site.set_source(rows_of(g, 10 * g))
        return [*importing(self.site.source, target=f"{self.site.root}/out"), "--append"], before + rows_of(g, 10 * g)


class TableJob(WritingJob):
    """Each round replaces the partition that the last one added, and adds another."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.table = f"{site.database}.h"
        site.sql(f"CREATE TABLE {self.table} (g INT) PARTITIONED BY (id INT) STORED AS ORC")

    @staticmethod
    def rows(g: int, before: Rows) -> Rows:
        return [*before[:g], (g, g), (g + 1, g)]

    @staticmethod
    def insert(table: str, g: int) -> str:
        return f"INSERT OVERWRITE TABLE {table} PARTITION (id) VALUES ({g}, {g}), ({g}, {g + 1})"

    def target(self):
        return self.site.table_rows()


class HiveImport(TableJob):
    def prepare(self, g, before):
        self.site.set_source(self.rows(g, before)[-2:])
        return [*hcatalog("import", self.site.source, self.table), "--hive-overwrite"], self.rows(g, before)


class Insert(TableJob):
    def prepare(self, g, before):
        return ["sql", "-e", self.insert(self.table, g)], self.rows(g, before)


class Load(WritingJob):
    is_repeatable = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        site.sql(f"CREATE TABLE {site.database}.h (id INT, g INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','")

    def prepare(self, g, before):
        rows = rows_of(g)
        self.site.write(f"in{g}/part-0", rows[:5])
        self.site.write(f"in{g}/part-1", rows[5:])
        load = f"LOAD DATA INPATH '{self.site.root}/in{g}' OVERWRITE INTO TABLE {self.site.database}.h"
        return ["sql", "-e", load], rows

    def target(self):
        return self.site.table_rows()


class Export(WritingJob):
    is_repeatable = False

    def prepare(self, g, before):
        path = self.site.write("in/part-0", rows_of(g, 10 * g))
        return [*exporting(self.site.source, path), "-m", "1"], before + rows_of(g, 10 * g)

    def target(self):
        # A transaction that is still ending holds this lock up.
        self.site.postgres.execute("BEGIN; LOCK TABLE t; COMMIT")
        return self.site.postgres.contents()


class ReplacingExport(Export):
    is_repeatable = True

    def prepare(self, g, before):
        return [*exporting(self.site.source, self.site.write("in/part-0", rows_of(g))), "--replace"], rows_of(g)


class Merge(WritingJob):
    is_repeatable = False
    starts_afresh = True

    def prepare(self, g, before):
        self.site.ladle.run("fs", "-rm", "-r", "-f", f"{self.site.root}/out")
        old, new = self.site.write("old/part-0", rows_of(0)), self.site.write("new/part-0", rows_of(g, 5))
        flags = ["--onto", old, "--new-data", new, "--target-dir", f"{self.site.root}/out"]
        return ["merge", *flags, "--columns", "id,g", "--merge-key", "id"], rows_of(0)[:5] + rows_of(g, 5)


class AppendingJob(WritingJob):
    flags: tuple[str, ...] = ()

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        command = [*importing(site.source, target=f"{site.root}/out"), *by_append("g"), *self.flags]
        site.ladle.run("job", "--create", "j", "--", command)

    def prepare(self, g, before):
        self.site.postgres.insert("t", rows_of(g, 10 * g))
        return ["job", "--exec", "j"], before + rows_of(g, 10 * g)


class MergingJob(AppendingJob):
    flags = ("--merge-key", "id")

    def prepare(self, g, before):
        self.site.set_source(rows_of(g, 5 * g))
        return ["job", "--exec", "j"], before[: 5 * g] + rows_of(g, 5 * g)


class Migration(WritingJob):
    def prepare(self, g, before):
        table = f"{self.site.database}.h"
        statements = [
            f"CREATE DATABASE IF NOT EXISTS {self.site.database}",
            f"CREATE TABLE IF NOT EXISTS {table} (g INT) PARTITIONED BY (id INT)",
            TableJob.insert(table, g),
        ]
        self.site.ladle.run("sql", "--cluster", "old", "-e", "; ".join(statements))
        command = ["migrate", "--from", "old", "--to", self.site.ladle.env["LADLE_CLUSTER"], "--table", table]
        return command, TableJob.rows(g, before)

    def target(self):
        return self.site.table_rows()


JOBS = [
    ReplacingImport,
    AppendingImport,
    HiveImport,
    Insert,
    Load,
    Export,
    ReplacingExport,
    Merge,
    AppendingJob,
    MergingJob,
    Migration,
]
