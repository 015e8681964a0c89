"""ladle's own flags as properties, and what changes when it is called as `sqoop`."""

from pathlib import Path

import pytest

from harness import files
from harness.commands import importing
from harness.ladle import BINARY

LOSSY_SITE = "<configuration><property><name>ladle.lossy</name><value>delimiters</value></property></configuration>"


@pytest.fixture
def source(sqlite):
    sqlite.create("price DECIMAL(6,2), s TEXT", [("1.50", "a,b")])
    return sqlite


def alias(ladle, name: str) -> Path:
    link = ladle.home / name
    link.symlink_to(BINARY)
    return link


@pytest.mark.parametrize("generic", [["-D", "ladle.lossy=delimiters"], ["-conf", "site.xml"]])
def test_flag_as_a_property(ladle, source, generic):
    files.write("site.xml", LOSSY_SITE)
    ladle.run("import", generic, importing(source)[1:])
    assert files.lines() == ["1.50,a,b"]


def test_sqoop_site_sets_a_flag_for_every_script(ladle, source):
    site = files.write("conf/sqoop-site.xml", LOSSY_SITE)
    ladle.run(importing(source), env={"SQOOP_CONF_DIR": str(site.parent.resolve())})
    assert files.lines() == ["1.50,a,b"]


def test_log_names_the_cluster(ladle, source):
    assert str(ladle.cluster) in ladle.run(importing(source), "--as-orcfile").stderr


def test_called_as_sqoop_it_writes_sqoops_types_and_no_manifest(ladle, source):
    ladle.run(importing(source), "--as-parquetfile", program=alias(ladle, "sqoop"))
    assert files.read_rows() == [("1.50", "a,b")]
    assert not Path("out/.ladle").exists()


def test_called_as_sqoop_it_needs_a_cluster(ladle, source):
    options = {"program": alias(ladle, "sqoop"), "env": {"LADLE_CLUSTER": None}}
    assert "cluster" in ladle.fail(importing(source), "--as-parquetfile", **options).error
    assert not (ladle.home / ".ladle").exists()


def test_called_as_sqoop_tool_it_runs_that_tool(ladle, source):
    assert ladle.run(source, program=alias(ladle, "sqoop-list-tables")).stdout == "t\n"
