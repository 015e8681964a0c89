"""Secrets other than a database's own password, which tools/test_passwords.py follows."""

import pytest

from harness import files
from harness.commands import importing

SECRET = "hunter2"


def assert_kept_secret(result) -> None:
    assert SECRET not in result.stdout + result.stderr
    assert [name for name, data in files.tree("..").items() if SECRET.encode() in (data or b"")] == []


@pytest.mark.parametrize(
    "command",
    [
        ["verify", "--table", "t", "--to-connect", f"jdbc:mysql://db/shop?password={SECRET}"],
        ["import", "--table", "t", "--target-dir", f"s3a://id:{SECRET}@bucket/t"],
        ["import", "--table", "t", "--", "--password", SECRET],
    ],
    ids=["second database", "path", "extra flag"],
)
def test_a_job_that_holds_one_is_refused(ladle, sqlite, command):
    result = ladle.fail("job", "--create", "j", "--report", "report.json", "--", command[0], sqlite, command[1:])
    result.mentions("never saved")
    assert_kept_secret(result)


@pytest.mark.parametrize("flag", ["-D", "--hiveconf", "--hivevar", "--spark-conf"])
def test_a_job_is_saved_without_such_a_setting(ladle, flag):
    result = ladle.run("job", "--create", "j", "--", "sql", flag, f"fs.s3a.secret.key={SECRET}", "-e", "select 1")
    assert "not saved" in result.stderr
    assert_kept_secret(result)


def test_set_masks_them(ladle):
    script = f"SET my.token=a {SECRET}; SET url=jdbc:mysql://db?password={SECRET}; SET; SET -v; SET fs.s3a.secret.key"
    result = ladle.run("sql", "-D", f"fs.s3a.secret.key={SECRET}", "--verbose", stdin=script)
    assert {"my.token=***", "fs.s3a.secret.key=***"} <= set(result.stdout.splitlines())
    assert_kept_secret(result)


def test_none_reaches_spark_submits_command_line_or_environment(ladle, postgres):
    postgres.create("id INT", [(1,)])
    program = files.write("submit", '#!/bin/sh\n{ echo "$@"; env; } > seen\nexit 1\n').resolve()
    program.chmod(0o755)
    command = [*importing(postgres), "-m", "1", "--engine", "spark", "--spark-submit", program]
    result = ladle.fail(command, "--spark-conf", f"spark.hadoop.fs.s3a.secret.key={SECRET}")
    result.mentions("spark-defaults.conf")
    assert_kept_secret(result)
    variables = dict.fromkeys(["LADLE_PASSWORD", "LADLE_META_PASSWORD", "LADLE_TO_PASSWORD"], SECRET)
    assert_kept_secret(ladle.fail(command, env=variables))
    assert b"--deploy-mode" in files.tree()["seen"]
