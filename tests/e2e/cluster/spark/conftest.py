"""Each command with --engine spark starts an application, which takes seconds, so each test shows several things."""

from collections.abc import Iterator

import pytest

from harness.spark_cluster import SparkCluster


@pytest.fixture(scope="session")
def standalone(tmp_path_factory) -> Iterator[SparkCluster]:
    cluster = SparkCluster(tmp_path_factory.mktemp("standalone"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def engine(standalone, ladle) -> Iterator[SparkCluster]:
    ladle.env |= standalone.variables
    yield standalone
    standalone.end_executors()
