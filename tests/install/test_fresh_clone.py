"""Installs the last commit as a user would. `make test-install` runs this, because it builds everything again."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness.databases import scratch_database
from harness.ladle import Ladle
from harness.services import REPOSITORY


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


@pytest.fixture(scope="module")
def products(tmp_path_factory) -> Path:
    """Holds `installed`, `unpacked` and `conda`. The clone that made them is gone."""
    top = tmp_path_factory.mktemp("products")
    clone = top / "clone"
    run("git", "clone", "--quiet", REPOSITORY.as_uri(), clone)
    run("make", "-C", clone, "install", f"PREFIX={top / 'installed'}")

    run("make", "-C", clone, "package")
    (tarball,) = clone.glob("build/package/*")
    (top / "unpacked").mkdir()
    run("tar", "-C", top / "unpacked", "--strip-components=1", "-xzf", tarball)

    run("make", "-C", clone, "conda-package")
    micromamba = shutil.which("micromamba") or subprocess.check_output(REPOSITORY / "scripts/get-micromamba", text=True)
    channel = (clone / "build/conda").as_uri()
    run(micromamba.strip(), "create", "--yes", "--prefix", top / "conda", "--override-channels", "-c", channel, "ladle")
    shutil.rmtree(clone)
    return top


@pytest.mark.parametrize("product", ["installed", "unpacked", "conda"])
def test_a_table_goes_to_hive_and_back(products, product, tmp_path):
    sqoop = {"program": products / product / "bin/sqoop"}
    rows = [(1, "ash"), (2, None), (3, "二")]
    with (
        Ladle(home=tmp_path / "home", cluster=tmp_path / "cluster") as ladle,
        scratch_database("sqlite", tmp_path) as db,
    ):
        db.create("id INTEGER PRIMARY KEY, name TEXT", rows)
        db.create("id INTEGER, name TEXT", table="back")
        ladle.run("import", db, "--table", "t", "--hive-import", "--as-orcfile", **sqoop)
        assert ladle.run("sql", "-e", "SELECT count(name) FROM t", **sqoop).stdout == "2\n"
        ladle.run("export", db, "--table", "back", "--hcatalog-table", "t", **sqoop)
        assert db.contents("back") == rows
