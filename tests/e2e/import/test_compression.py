"""Compressed output is what Hadoop's codecs write."""

import bz2
import gzip
import zlib
from pathlib import Path

import pyarrow.orc
import pyarrow.parquet
import pytest

from harness import files
from harness.commands import exporting, importing


@pytest.fixture
def numbers(sqlite):
    sqlite.create("id INTEGER PRIMARY KEY")
    sqlite.generate("n", 100_000)
    return sqlite


@pytest.mark.parametrize(
    ("flags", "suffix", "decompress"),
    [
        (["-z"], ".gz", gzip.decompress),
        (["--compress"], ".gz", gzip.decompress),
        (["--compression-codec", "org.apache.hadoop.io.compress.GzipCodec"], ".gz", gzip.decompress),
        (["--compression-codec", "BZip2"], ".bz2", bz2.decompress),
        (["--compression-codec", "deflate"], ".deflate", zlib.decompress),
    ],
)
def test_text_codec(ladle, numbers, flags, suffix, decompress):
    ladle.run(importing(numbers), "-m", 1, flags)
    assert files.names() == ["_SUCCESS", f"part-m-00000{suffix}"]
    assert sorted(map(int, decompress(files.parts()[0].read_bytes()).split())) == files.up_to(100_000)


@pytest.mark.parametrize(
    ("flags", "parquet", "orc"), [([], "SNAPPY", "SNAPPY"), (["--compression-codec", "gzip"], "GZIP", "ZLIB")]
)
def test_columnar_codec(ladle, numbers, flags, parquet, orc):
    for file_format in files.COLUMNAR:
        ladle.run(importing(numbers, target=file_format), "-m", 1, files.FORMAT_FLAGS[file_format], flags)
        assert files.ids(file_format) == files.up_to(100_000)
    assert pyarrow.parquet.read_metadata("parquet/part-m-00000.parquet").row_group(0).column(0).compression == parquet
    assert pyarrow.orc.ORCFile("orc/part-m-00000.orc").compression == orc


def test_unknown_codec_is_refused(ladle, numbers):
    assert "squeeze" in ladle.fail(importing(numbers), "--compression-codec", "squeeze").stderr
    assert files.tree() == {}


@pytest.mark.parametrize(("codec", "suffix"), [("snappy", ".snappy"), ("lz4", ".lz4")])
def test_hadoops_own_classes_read_and_write_its_blocks(ladle, numbers, spark, codec, suffix):
    ladle.run(importing(numbers), "-m", 1, "--compression-codec", codec)
    assert files.names() == ["_SUCCESS", f"part-m-00000{suffix}"]
    lines = spark.read.text(str(Path("out").resolve()))
    lines.write.text(str(Path("in").resolve()), compression=codec)
    numbers.execute("DELETE FROM t")
    ladle.run(exporting(numbers))
    assert numbers.contents() == [(key,) for key in files.up_to(100_000)]

    [written] = Path("in").glob("part-*")
    written.write_bytes(written.read_bytes()[:-9])
    assert written.name in ladle.fail(exporting(numbers), "--replace").error
