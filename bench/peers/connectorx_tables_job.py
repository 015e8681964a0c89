"""Imports small tables to Parquet with ConnectorX, four at once. Arguments: the URI, the folder and the tables."""

import sys
from concurrent.futures import ThreadPoolExecutor

import connectorx
import pyarrow.parquet

uri, folder, *tables = sys.argv[1:]


def copy(table: str) -> None:
    rows = connectorx.read_sql(uri, f"SELECT * FROM {table}", return_type="arrow")
    pyarrow.parquet.write_table(rows, f"{folder}/{table}")


with ThreadPoolExecutor(4) as pool:
    list(pool.map(copy, tables))
