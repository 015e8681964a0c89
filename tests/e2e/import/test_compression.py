"""Compressed output is what Hadoop's codecs write."""

import bz2
import gzip
import sys
import zlib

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


# Hadoop's own zstd needs its native library, and its LZO is a separate GPL project. Spark ships these in their place.
HADOOP_CODECS = {
    "gzip": (".gz", "org.apache.hadoop.io.compress.GzipCodec"),
    "deflate": (".deflate", "org.apache.hadoop.io.compress.DefaultCodec"),
    "bzip2": (".bz2", "org.apache.hadoop.io.compress.BZip2Codec"),
    "snappy": (".snappy", "org.apache.hadoop.io.compress.SnappyCodec"),
    "lz4": (".lz4", "org.apache.hadoop.io.compress.Lz4Codec"),
    "zstd": (".zst", "io.airlift.compress.zstd.ZstdCodec"),
    "lzop": (".lzo", "io.airlift.compress.lzo.LzopCodec"),
}
WITH_LZOP = {"PATH": f"{sys.prefix}/bin"}


@pytest.mark.parametrize("name", HADOOP_CODECS)
def test_hadoops_classes_read_and_write_each_codec(ladle, numbers, spark, name):
    suffix, java_class = HADOOP_CODECS[name]
    ladle.env |= WITH_LZOP
    ladle.run(importing(numbers), "-m", 1, "--compression-codec", name)
    assert files.names() == ["_SUCCESS", f"part-m-00000{suffix}"]

    java, hadoop = spark._jvm.java, spark._jvm.org.apache.hadoop
    settings = hadoop.conf.Configuration()
    settings.setInt("io.compression.codec.lzo.buffersize", 256 << 10)  # As in lzop and hadoop-lzo.
    codec = hadoop.util.ReflectionUtils.newInstance(settings.getClassByName(java_class), settings)
    written = files.write(f"in/theirs{suffix}", b"")
    ours = codec.createInputStream(java.io.FileInputStream(str(files.parts()[0].resolve())))
    theirs = codec.createOutputStream(java.io.FileOutputStream(str(written.resolve())))
    hadoop.io.IOUtils.copyBytes(ours, theirs, 4096, True)
    ladle.run(exporting(numbers), "--replace")
    assert numbers.contents() == [(key,) for key in files.up_to(100_000)]

    written.write_bytes(written.read_bytes()[:-9])
    assert written.name in ladle.fail(exporting(numbers), "--replace").error


def test_lzop_is_named_if_it_is_missing_or_fails(ladle, numbers, tmp_path):
    command = [*importing(numbers), "--compression-codec", "com.hadoop.compression.lzo.LzopCodec"]
    ladle.fail(command, env={"PATH": str(tmp_path)}).mentions("lzop", "PATH")
    files.write(tmp_path / "lzop", "#!/bin/sh\necho out of memory >&2; exit 1").chmod(0o755)
    ladle.fail(command, env={"PATH": str(tmp_path)}).mentions("lzop", "out of memory")
    assert files.tree() == {}


def test_an_lzo_table_is_read_past_its_indexes_and_written_with_lzop(ladle, hiveql, numbers):
    ladle.env |= WITH_LZOP
    ladle.run(importing(numbers), "-m", 1, "--compression-codec", "lzop")
    files.write("out/part-m-00000.lzo.index", bytes(8))
    hiveql(
        "CREATE TABLE t (id int) STORED AS INPUTFORMAT 'com.hadoop.mapred.DeprecatedLzoTextInputFormat' "
        "OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'",
        "LOAD DATA INPATH 'out' INTO TABLE t",
        "INSERT INTO t VALUES (0)",
    )
    assert hiveql("SELECT count(*), min(id) FROM t") == ["100001\t0"]
    assert [path.suffix for path in hiveql.directory("t").glob("[!.]*")] == [".lzo", ".lzo"]
