"""Streams DuckDB's rows into an ORC file. Arguments: statements that end in a query, the file and the codec."""

import sys

import duckdb
import pyarrow
import pyarrow.orc

statements, target, codec = sys.argv[1:]
with pyarrow.orc.ORCWriter(target, compression="uncompressed" if codec == "none" else codec) as writer:
    for batch in duckdb.connect().execute(statements).to_arrow_reader(100_000):
        writer.write(pyarrow.table(batch))
