"""What is compared between every input and output: the rows, the sum of their keys and the length of their text."""

from pathlib import Path
from typing import NamedTuple

import duckdb
import polars
import pyarrow.dataset

from .servers import Server
from .tables import DELIMITER, Table


class Digest(NamedTuple):
    rows: int
    keys: int
    characters: int

    def times(self, copies: int) -> "Digest":
        return Digest(*(copies * part for part in self))


def open_duckdb() -> "duckdb.DuckDBPyConnection":
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


def data_files(directory: Path) -> list[str]:
    found = (path for path in directory.rglob("*") if path.is_file() and path.stat().st_size > 0)
    visible = (path for path in found if not any(part[0] in "._" for part in path.relative_to(directory).parts))
    return sorted(map(str, visible))


def of_files(directory: Path, file_format: str, table: Table) -> Digest:
    files = data_files(directory)
    if not files:
        return Digest(0, 0, 0)
    with open_duckdb() as connection:
        if file_format == "text":
            columns = dict.fromkeys(table.columns, "VARCHAR") | {table.key: "BIGINT"}
            source = f"read_csv({files}, delim = '{DELIMITER}', columns = {columns}, auto_detect = false)"
        elif file_format == "parquet":
            source = f"read_parquet({files})"
        elif file_format == "avro":
            parts = [polars.read_avro(file, columns=[table.key, table.text_column]) for file in files]
            connection.register(source := "records", polars.concat(parts).to_arrow())
        else:
            scanner = pyarrow.dataset.dataset(files, format="orc").scanner([table.key, table.text_column])
            connection.register(source := "stripes", scanner.to_reader())
        return Digest(*(int(part or 0) for part in connection.execute(table.digest_query(source)).fetchone()))


def of_table(server: Server, name: str, table: Table) -> Digest:
    (row,) = server.sql(table.digest_query(name))
    return Digest(*(int(part) if part.isdigit() else 0 for part in row))
