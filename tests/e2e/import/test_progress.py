"""What a person and a scheduler learn about a job."""

import json
import re
from pathlib import Path

import pytest

from harness import files
from harness.commands import importing
from harness.relay import Relay
from harness.terminal import Terminal
from harness.waiting import wait_until


@pytest.fixture
def source(postgres):
    postgres.create("id INT PRIMARY KEY, s TEXT")
    postgres.generate("n, md5(n::text)", 200_000)
    return postgres


def test_log_has_the_lines_that_scripts_read(ladle, sqlite):
    sqlite.create("id INT", [(1,), (2,)])
    result = ladle.run(importing(sqlite))
    assert result.stdout == ""
    for line in result.stderr.splitlines():
        assert re.match(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d (INFO|WARN) [\w.]+: ", line)
    assert "INFO mapreduce.ImportJobBase: Beginning import of t\n" in result.stderr
    assert re.search(r"ImportJobBase: Transferred 4 bytes in [\d.]+ seconds \(.*/sec\)\n", result.stderr)
    assert "INFO mapreduce.ImportJobBase: Retrieved 2 records.\n" in result.stderr


def test_terminal_shows_a_bar_with_rate_and_eta(ladle, source):
    with Relay(source, hold_after=5_000_000) as relay, Terminal() as terminal:
        job = terminal.start(ladle, importing(relay.flags()), "-m", 1)
        wait_until(lambda: re.search(r"\r[^\n]*/s[^\n]*ETA", terminal.shown), job)
        relay.release()
        wait_until(lambda: "Retrieved 200000 records." in terminal.shown)
        assert job.wait().status == 0


def test_elsewhere_progress_is_logged_as_plain_lines(ladle, source):
    with Relay(source, hold_after=5_000_000) as relay:
        job = ladle.start(importing(relay.flags()), "-m", 1)
        wait_until(lambda: re.search(r"INFO .* rows.*/s", job.log), job)
        relay.release()
        result = job.wait()
    assert result.status == 0
    assert not re.search("[\r\x1b]", result.stderr)


def test_report_of_a_success(ladle, source):
    report = ladle.report(importing(source))
    size = sum(path.stat().st_size for path in files.parts())
    expected = {"status": "succeeded", "tool": "import", "rows": 200_000, "bytes": size, "lossy": {}, "zero_dates": 0}
    assert {key: report[key] for key in expected} == expected
    assert isinstance(report["seconds"], float)
    assert not report.get("error")


def test_report_of_a_failure(ladle, sqlite):
    result = ladle.fail(importing(sqlite, "absent"), "--report", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert report["status"] == "failed"
    assert "absent" in report["error"]
    assert report["error"] in result.error
