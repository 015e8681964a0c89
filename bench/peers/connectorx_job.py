"""Imports a table with ConnectorX. Arguments: the URI, the table, its key, the file, its format and its codec."""

import sys

import connectorx

uri, table, key, target, file_format, codec = sys.argv[1:]
rows = connectorx.read_sql(uri, f"SELECT * FROM {table}", partition_on=key, partition_num=2, return_type="arrow")
if file_format == "parquet":
    import pyarrow.parquet

    pyarrow.parquet.write_table(rows, target, compression=codec)
else:
    import polars

    polars.DataFrame(rows).write_avro(target, compression=codec, name=table)
