"""A table between two HDFS clusters, against the four manual steps; and verifying, against DuckDB's EXCEPT ALL."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow.orc
import pyarrow.parquet

from ..cells import Cell, Suite, files_hold, require_equal
from ..dataset import Dataset
from ..peers import commands, duckdb_commands
from ..places import LADLE, OUTPUT, SCRATCH, SERVICES
from ..tables import DELIMITER, LINEITEM
from .hadoop import run

SOURCE, TARGET = SERVICES / "hadoop", SERVICES / "hadoop4"
DATABASE = "ladle_bench_migration"
TABLE = f"{DATABASE}.lineitem"
DIRECTORY = f"/user/hive/warehouse/{DATABASE}.db"
FILES, TEXT = f"{DIRECTORY}/lineitem", f"{DIRECTORY}/text"
PEER_SECONDS = 120
MIGRATE: list[object] = [LADLE, "migrate", "--from", SOURCE, "--to", TARGET, "--table", TABLE]


def remove_tables() -> None:
    for cluster in (SOURCE, TARGET):
        run(LADLE, "fs", "--cluster", cluster, "-rm", "-r", "-f", "-skipTrash", DIRECTORY)
        run(LADLE, "sql", "--cluster", cluster, "-e", f"DROP DATABASE IF EXISTS {DATABASE} CASCADE")


@contextmanager
def source_table(orc: Path, is_migrated: bool) -> Iterator[None]:
    remove_tables()
    for cluster in (SOURCE, TARGET):
        run(LADLE, "sql", "--cluster", cluster, "-e", f"CREATE DATABASE {DATABASE}")
    create = f"CREATE TABLE {TABLE} ({LINEITEM.hive_columns()}) STORED AS ORC"
    run(LADLE, "sql", "--cluster", SOURCE, "-e", f"{create}; LOAD DATA LOCAL INPATH '{orc}' INTO TABLE {TABLE}")
    if is_migrated:
        run(*MIGRATE)
        # From here on, reading the source's data fails.
        run(SOURCE / "hadoop-fs", "-chmod", "000", f"{FILES}/*")
    try:
        yield
    finally:
        remove_tables()


def manual_steps() -> list[object]:
    """Spark keeps the tables' definitions in memory, which spares it the metastores."""

    def spark_sql(cluster: Path, *statements: str) -> list[object]:
        return ["env", f"HADOOP_CONF_DIR={cluster}", *commands.spark_submit("spark_sql", *statements)]

    columns = LINEITEM.hive_columns()
    text = f"USING csv OPTIONS (sep '{DELIMITER}', ignoreLeadingWhiteSpace false, ignoreTrailingWhiteSpace false)"
    orc_table = f"CREATE TABLE lineitem ({columns}) USING orc LOCATION '{FILES}'"
    steps = [
        spark_sql(SOURCE, orc_table, f"INSERT OVERWRITE DIRECTORY '{TEXT}' {text} SELECT * FROM lineitem"),
        [SOURCE / "hadoop-fs", "-get", TEXT, SCRATCH],
        [TARGET / "hadoop-fs", "-put", SCRATCH / "text", DIRECTORY],
        spark_sql(
            TARGET,
            f"CREATE TABLE plain ({columns}) {text} LOCATION '{TEXT}'",
            orc_table,
            "INSERT INTO lineitem SELECT * FROM plain",
        ),
    ]
    return commands.python("steps", json.dumps(steps, default=str))


def migration_cells(suite: Suite, dataset: Dataset) -> None:
    def check(printed: str) -> None:
        run(LADLE, "fs", "--cluster", TARGET, "-get", FILES, OUTPUT)
        files_hold(dataset.expected("lineitem"), "orc", LINEITEM)(printed)

    fresh, migrated = (partial(source_table, dataset.folder("lineitem", "orc"), done) for done in (False, True))
    ours = suite.add(Cell("migrate/lineitem/ladle", MIGRATE, check, fresh))
    suite.add(Cell("migrate/lineitem/ladle-rerun", MIGRATE, check, migrated))
    name = "migrate/lineitem/manual-steps"
    theirs = suite.add(Cell(name, manual_steps(), check, fresh, is_peer=True, least_peer_seconds=PEER_SECONDS))
    suite.bound_time(ours, 1 / 5, theirs)
    suite.bound_memory(ours)


def verification_cells(suite: Suite, dataset: Dataset) -> None:
    orc, parquet = dataset.folder("lineitem", "orc"), dataset.folder("lineitem", "parquet")
    copy, surplus = SCRATCH / "copy", OUTPUT / "surplus"

    @contextmanager
    def with_parquet() -> Iterator[None]:
        if not parquet.exists():
            pyarrow.parquet.write_table(pyarrow.orc.read_table(orc / "part-0"), SCRATCH / "part-0")
            parquet.mkdir()
            (SCRATCH / "part-0").rename(parquet / "part-0")
        copy.hardlink_to(parquet / "part-0")
        yield

    def check_ours(printed: str) -> None:
        require_equal(printed.rpartition(": equal: ")[2], f"{dataset.expected('lineitem').rows} rows\n")

    def check_theirs(_: str) -> None:
        require_equal(surplus.read_text(), "0\n")

    verify = [LADLE, "verify", "--source-dir", orc, "--target-dir", parquet, "-m", 2]
    ours = suite.add(Cell("verify/lineitem/ladle", verify, check_ours, with_parquet))
    one, other = (f"FROM read_parquet('{path}')" for path in (parquet / "part-0", copy))
    differences = f"({one} EXCEPT ALL {other}) UNION ALL ({other} EXCEPT ALL {one})"
    duckdb = duckdb_commands.run(f"COPY (SELECT count(*) FROM ({differences})) TO '{surplus}' (HEADER false)")
    theirs = suite.add(Cell("verify/lineitem/duckdb", duckdb, check_theirs, with_parquet, is_peer=True))
    suite.bound_time(ours, 1 / 1.5, theirs)
    suite.bound_memory(ours)


def define(suite: Suite, dataset: Dataset) -> None:
    migration_cells(suite, dataset)
    verification_cells(suite, dataset)
