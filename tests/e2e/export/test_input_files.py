"""Which files an export reads, and how it tells what they are."""

import bz2
import gzip
import zlib

import pyarrow as pa
import pytest

from harness import files
from harness.commands import exporting


def in_two_members(compress):
    return lambda data: compress(data[:1001]) + compress(data[1001:])


CODECS = {
    "rows.gz": in_two_members(gzip.compress),
    "gzip-with-no-suffix": gzip.compress,
    "rows.bz2": in_two_members(bz2.compress),
    "rows.deflate": zlib.compress,
    "rows.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
LINES = "".join(f"{key},row {key}\n" for key in range(3000)).encode()


@pytest.fixture
def target(sqlite):
    sqlite.create("id INT PRIMARY KEY, s TEXT")
    return sqlite


@pytest.mark.parametrize(
    ("location", "keys"), [("in", [1, 2, 3]), ("in/b.txt", [2]), ("in/*.txt", [1, 2]), ("i?/[ac].*", [1, 3])]
)
def test_directory_file_or_glob(ladle, target, location, keys):
    for key, name in enumerate(["a.txt", "b.txt", "c.csv", "_SUCCESS", ".a.txt.crc", "_temporary/0/part"], 1):
        files.write(f"in/{name}", f"{key},x\n")
    files.write("in/empty.txt", "")
    result = ladle.run(exporting(target, location))
    assert target.contents() == [(key, "x") for key in keys]
    assert f"INFO mapreduce.ExportJobBase: Exported {len(keys)} records.\n" in result.stderr


@pytest.mark.parametrize("location", ["absent", "absent/*.csv"])
def test_missing_input_is_named(ladle, target, location):
    assert "absent" in ladle.fail(exporting(target, location)).error


def test_directory_with_no_data_exports_nothing(ladle, target):
    files.write("in/_SUCCESS", "")
    assert ladle.report(exporting(target))["rows"] == 0


def test_each_files_format_is_told_by_its_content(ladle, target):
    files.write_table("in/000000_0", pa.table({"id": [1], "s": ["orc"]}), "orc")
    files.write_table("in/misnamed.csv", pa.table({"id": [2], "s": ["parquet"]}), "parquet")
    files.write("in/misnamed.parquet", "3,text\n")
    ladle.run(exporting(target))
    assert target.contents() == [(1, "orc"), (2, "parquet"), (3, "text")]


@pytest.mark.parametrize("word", ["ORCHID", "PAR1S", "SEQUEL", "Object", "BZh9"])
def test_text_that_starts_like_a_magic_number(ladle, sqlite, word):
    sqlite.create("s TEXT, id INT")
    files.write("in/rows", f"{word},1\n")
    ladle.run(exporting(sqlite))
    assert sqlite.contents() == [(word, 1)]


@pytest.mark.parametrize("name", CODECS)
def test_compressed_text(ladle, target, name):
    files.write(f"in/{name}", CODECS[name](LINES))
    ladle.run(exporting(target))
    assert target.contents() == [(key, f"row {key}") for key in range(3000)]


@pytest.mark.parametrize("name", CODECS)
def test_compressed_file_that_is_cut_short_stops(ladle, target, name):
    files.write(f"in/{name}", CODECS[name](LINES)[:-9])
    assert name in ladle.fail(exporting(target)).error
    assert target.count() == 0


@pytest.mark.parametrize("file_format", files.COLUMNAR)
def test_columnar_file_that_is_cut_short_stops(ladle, target, file_format):
    path = files.write_table(f"in/rows.{file_format}", pa.table({"id": [1], "s": ["x"]}), file_format)
    path.write_bytes(path.read_bytes()[:-20])
    assert path.name in ladle.fail(exporting(target)).error


@pytest.mark.parametrize("file_format", files.FORMATS)
def test_key_value_directories_give_partition_columns(ladle, db, file_format):
    db.create("id INT PRIMARY KEY, day DATE, port VARCHAR(20)")
    for key, folder in enumerate(
        ["day=2024-05-06/port=Le%20Havre%2FSud", "day=2024-05-07/port=__HIVE_DEFAULT_PARTITION__"]
    ):
        if file_format == "text":
            files.write(f"in/{folder}/rows", f"{key}\n")
        else:
            files.write_table(f"in/{folder}/rows", pa.table({"id": [key]}), file_format)
    ladle.run(exporting(db))
    found = [(key, str(day), port) for key, day, port in db.contents()]
    assert found == [(0, "2024-05-06", "Le Havre/Sud"), (1, "2024-05-07", None)]


def test_one_partition_named_directly_has_only_its_files_columns(ladle, target):
    files.write("in/day=2024-05-06/rows", "1,x\n")
    ladle.run(exporting(target, "in/day=2024-05-06"))
    assert target.contents() == [(1, "x")]
