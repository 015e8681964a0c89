"""Reads ladle's output, and writes its input, without ladle."""

import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

from . import avro

FORMAT_FLAGS = {
    "text": "--as-textfile",
    "parquet": "--as-parquetfile",
    "orc": "--as-orcfile",
    "avro": "--as-avrodatafile",
}
FORMATS = tuple(FORMAT_FLAGS)
COLUMNAR = ("parquet", "orc")


def parts(directory: str | Path = "out") -> list[Path]:
    return sorted(Path(directory).glob("part-*"))


def names(directory: str | Path = "out") -> list[str]:
    """What `ls` shows."""
    return sorted(path.name for path in Path(directory).iterdir() if not path.name.startswith("."))


def tree(directory: str | Path = ".") -> dict[str, bytes | None]:
    """Everything under a directory, hidden or not, to tell whether anything has changed."""
    paths = Path(directory).rglob("*")
    return {str(path.relative_to(directory)): path.read_bytes() if path.is_file() else None for path in paths}


def file_text(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def text(directory: str | Path = "out") -> str:
    return "".join(map(file_text, parts(directory)))


def lines(directory: str | Path = "out") -> list[str]:
    """Every part's lines, sorted."""
    *complete, rest = text(directory).split("\n")
    assert rest == "", "the last line has no terminator"
    return sorted(complete)


def ids(directory: str | Path = "out") -> list[int]:
    """The first column, in any format, sorted."""
    return sorted(key for path in parts(directory) for key in file_ids(path))


def file_ids(path: Path) -> list[int]:
    if path.suffix in (".parquet", ".orc", ".avro"):
        return read_file(path).column(0).to_pylist()
    return [int(line.partition(",")[0]) for line in file_text(path).splitlines()]


def up_to(count: int) -> list[int]:
    return list(range(1, count + 1))


def read_file(path: Path) -> pa.Table:
    """A Parquet, ORC or Avro file, whatever its name."""
    with path.open("rb") as file:
        magic = file.read(3)
    if magic == b"Obj":
        return avro.read_table(path)
    return pa.orc.read_table(path) if magic == b"ORC" else pa.parquet.ParquetFile(path).read()


def read_table(directory: str | Path = "out") -> pa.Table:
    return pa.concat_tables(map(read_file, parts(directory)))


def table_rows(table: pa.Table) -> list[tuple]:
    """Ordered by the first column."""
    return sorted(zip(*(column.to_pylist() for column in table.columns), strict=True), key=lambda row: row[0])


def read_rows(directory: str | Path = "out") -> list[tuple]:
    return table_rows(read_table(directory))


def manifest(directory: str | Path = "out") -> dict:
    return json.loads(Path(directory, ".ladle/manifest.json").read_text())


def write(path: str | Path, content: str | bytes) -> Path:
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_table(path: str | Path, table: pa.Table, file_format: str, **options) -> Path:
    if file_format == "avro":
        names = {kind: name for name, kind in reversed(avro.TYPES.items())}
        return avro.write(path, {field.name: names[field.type] for field in table.schema}, table_rows(table), **options)
    path = write(path, b"")
    {"parquet": pa.parquet, "orc": pa.orc}[file_format].write_table(table, path, **options)
    return path
