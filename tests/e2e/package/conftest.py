"""In this folder `ladle` runs the unpacked tarball, on a machine that has nothing else."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.package import LadleOnBareMachine, ship


@pytest.fixture(scope="session")
def tarball(tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("tarball")
    result = ship("pack", directory)
    assert result.returncode == 0, result.stderr
    (path,) = directory.iterdir()
    return path


@pytest.fixture(scope="session")
def package(tarball, tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "-C", directory, "-xzf", tarball], check=True)
    (top,) = directory.iterdir()
    return top


@pytest.fixture
def ladle(package, tmp_path, monkeypatch) -> Iterator[LadleOnBareMachine]:
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    with LadleOnBareMachine(package, tmp_path) as runner:
        yield runner
