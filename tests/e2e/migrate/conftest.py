"""Two embedded clusters, `old` and `new`, in the test's directory."""

from pathlib import Path

import pytest

from harness.ladle import Ladle


class Site:
    def __init__(self, ladle: Ladle, name: str) -> None:
        self._ladle = ladle
        self.path = Path(name).resolve()

    def __call__(self, *statements: str) -> list[str]:
        return self._ladle.run("sql", "--cluster", self.path, stdin="; ".join(statements)).stdout.splitlines()

    def directory(self, table: str) -> Path:
        return self.path / "warehouse" / table.replace(".", ".db/")


@pytest.fixture
def old(ladle) -> Site:
    """Holds crm.orders, in three partitions."""
    site = Site(ladle, "old")
    site(
        "CREATE DATABASE crm COMMENT 'customers'",
        "CREATE TABLE crm.orders (id int COMMENT 'key', note string, total decimal(8,2), tags array<string>) "
        "COMMENT 'all orders' PARTITIONED BY (dt string) STORED AS PARQUET TBLPROPERTIES ('team'='sales')",
        r"INSERT INTO crm.orders PARTITION (dt) SELECT 1, 'a,\nb', 1.5, array('x'), 'd1' "
        "UNION ALL SELECT 2, '港', NULL, NULL, 'd1' UNION ALL SELECT 3, NULL, 3, array('y', 'z'), 'd/2' "
        "UNION ALL SELECT 4, '', 4, array('y'), NULL",
    )
    return site


@pytest.fixture
def new(ladle) -> Site:
    return Site(ladle, "new")
