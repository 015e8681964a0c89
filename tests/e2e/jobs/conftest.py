import pytest

from harness.hive import Hive


@pytest.fixture
def hive(ladle) -> Hive:
    return Hive(ladle)
