"""Each command stops at a file that is cut short. The unit tests try every cut and every byte, but have no lzop."""

import decimal
import gzip
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from harness import files
from harness.commands import exporting, importing
from harness.hive import Hive


@pytest.mark.parametrize("file_format", files.FORMATS)
def test_every_reader_names_it(ladle, sqlite, file_format):
    ids = files.up_to(50_000)
    if file_format == "text":
        whole = files.write("whole/rows", gzip.compress("".join(f"{key}\n" for key in ids).encode()))
    else:
        whole = files.write_table("whole/rows", pa.table({"id": ids}), file_format)
    sqlite.create("id INT")
    hive = Hive(ladle)
    definition = f"(id bigint) STORED AS {file_format}file"
    hive.run(f"CREATE EXTERNAL TABLE t {definition} LOCATION 'in'", f"CREATE TABLE loaded {definition}")
    cut = files.write("in/cut", whole.read_bytes()[:-21])
    describing = ["--columns", "id"] if file_format == "text" else []
    for command in (
        exporting(sqlite),
        ["verify", *sqlite.flags(), "--table", "t", "--target-dir", "in"],
        ["merge", "--onto", "in", "--new-data", "whole", "--target-dir", "out", "--merge-key", "id", *describing],
        ["fs", "-text", cut],
        ["sql", "-e", "SELECT count(*) FROM t"],
        ["sql", "-e", "INSERT INTO loaded SELECT * FROM t"],
        ["sql", "-e", "LOAD DATA INPATH 'in' INTO TABLE loaded; SELECT count(*) FROM loaded"],
    ):
        assert "/cut" in ladle.fail(command).stderr, command
    assert sqlite.count() == 0
    assert not Path("out").exists()


@pytest.mark.parametrize("codec", ["zstd", "lzop"])
def test_no_cut_or_changed_byte_passes_in_our_text(ladle, sqlite, codec):
    ladle.env["PATH"] = f"{sys.prefix}/bin"
    sqlite.create("id INT, s TEXT", [(1, "a" * 99), (2, "middle")])
    ladle.run(importing(sqlite), "-m", 1, "--compression-codec", codec)
    whole = files.parts()[0].read_bytes()
    damaged = []
    # Without its first four bytes, a file is taken for plain text.
    for at in range(4, len(whole)):
        damaged.append(files.write(f"in/cut-{at}.", whole[:at]))
        damaged.append(files.write(f"in/changed-{at}.", whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]))
    errors = ladle.fail("fs", "-text", damaged).stderr
    passed = [path for path in damaged if str(path) not in errors]
    assert not any("cut" in path.name for path in passed)
    assert ladle.run("fs", "-text", files.parts(), passed).stdout == f"1,{'a' * 99}\n2,middle\n" * (len(passed) + 1)


def test_digits_that_the_orc_library_drops_are_reported(ladle, sqlite):
    amounts = pa.array([decimal.Decimal("0.12345678")], pa.decimal128(20, 8))
    file = files.write_table("in/rows", pa.table({"n": amounts}), "orc", compression="uncompressed")
    # Hive 0.11 left the type's precision and scale at 0.
    file.write_bytes(file.read_bytes().replace(b"\x28\x14\x30\x08", b"\x28\x00\x30\x00"))
    sqlite.create("n TEXT")
    ladle.fail(exporting(sqlite)).mentions("in/rows", "0.123456", "--lossy=rounding")


def test_an_orc_version_that_the_library_only_warns_of_is_refused(ladle):
    file = files.write_table("rows", pa.table({"n": [1]}), "orc", file_version="0.12")
    file.write_bytes(file.read_bytes().replace(b"\x22\x02\x00\x0c", b"\x22\x02\x03\x00"))
    assert "format version 3.0" in ladle.fail("fs", "-text", file).stderr


def test_a_changed_value_shows_in_our_parquet_without_a_manifest(ladle, sqlite):
    sqlite.create("id INT, s TEXT", [(1, "a"), (2, "middle"), (3, "z")])
    ladle.run(importing(sqlite), "--as-parquetfile", "--compression-codec", "none", "--no-manifest")
    (path,) = files.parts()
    path.write_bytes(path.read_bytes().replace(b"middle", b"muddle"))
    ladle.fail(exporting(sqlite, "out")).mentions(path.name, "CRC")
