"""Imports a table to Parquet with ConnectorX. Arguments: the URI, the table, its key and the file."""

import sys

import connectorx
import pyarrow.parquet

uri, table, key, target = sys.argv[1:]
rows = connectorx.read_sql(uri, f"SELECT * FROM {table}", partition_on=key, partition_num=2, return_type="arrow")
pyarrow.parquet.write_table(rows, target)
