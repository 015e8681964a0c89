"""An import with --engine spark, against Spark's own JDBC import on the same executors."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files

from ..cells import Cell, Suite, files_hold
from ..dataset import Dataset
from ..peers import commands
from ..places import LADLE, OUTPUT
from ..servers import HOST
from ..tables import LINEITEM

# Enough that start-up is the smaller part of both times.
COPIES = 5
PEER_SECONDS = 240
# Two executor processes with a core each, under a standalone master that lives in the driver.
MASTER = "local-cluster[2,1,2048]"
SETTINGS = [f"spark.driver.host={HOST}", "spark.ui.enabled=false", "spark.executor.memory=2g"]


@contextmanager
def executors_directory() -> Iterator[None]:
    """That master keeps what executors were sent inside Spark's own folder."""
    try:
        yield
    finally:
        shutil.rmtree(f"{files('pyspark')}/work", ignore_errors=True)


def define(suite: Suite, dataset: Dataset) -> None:
    server = dataset.servers[0]
    rows = f"SELECT lineitem.* FROM lineitem CROSS JOIN copies WHERE copy < {COPIES}"
    check = files_hold(dataset.expected("lineitem").times(COPIES), "parquet", LINEITEM)
    # The workers of that master look for Spark here.
    variables = ["env", f"SPARK_HOME={files('pyspark')}", "SPARK_SCALA_VERSION=2.13"]

    source = [*server.ladle_flags, "--query", f"{rows} AND $CONDITIONS", "--split-by", LINEITEM.key, "-m", 2]
    engine = ["--engine", "spark", "--spark-master", MASTER, *(f"--spark-conf={setting}" for setting in SETTINGS)]
    command = [*variables, LADLE, "import", *source, "--target-dir", OUTPUT / "rows", "--as-parquetfile", *engine]
    ours = suite.add(Cell(f"spark-engine/lineitem-x{COPIES}/ladle", command, check, executors_directory))

    options = [f"--master={MASTER}", *(f"--conf={setting}" for setting in SETTINGS)]
    options.append(f"--conf=spark.executor.extraClassPath={commands.JARS}/*")
    jdbc = commands.spark_import(server, replace(LINEITEM, name=f"({rows}) AS q"), options)
    name = f"spark-engine/lineitem-x{COPIES}/spark-jdbc"
    theirs = suite.add(
        Cell(name, [*variables, *jdbc], check, executors_directory, is_peer=True, least_peer_seconds=PEER_SECONDS)
    )
    suite.bound_time(ours, 0.5, theirs)
