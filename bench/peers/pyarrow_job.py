"""Converts lineitem with pyarrow. Arguments: `text-to-orc` or `orc-to-text`, the source file and the target file."""

import sys

import pyarrow as pa
import pyarrow.csv
import pyarrow.orc

from bench.tables import DELIMITER, LINEITEM

TYPES = {"BIGINT": pa.int64(), "INT": pa.int32(), "DECIMAL(15,2)": pa.decimal128(15, 2), "DATE": pa.date32()}

job, source, target = sys.argv[1:]
if job == "text-to-orc":
    types = {name: TYPES.get(kind, pa.string()) for name, kind in LINEITEM.columns.items()}
    rows = pa.csv.read_csv(
        source,
        pa.csv.ReadOptions(column_names=list(types)),
        pa.csv.ParseOptions(delimiter=DELIMITER),
        pa.csv.ConvertOptions(column_types=types),
    )
    pa.orc.write_table(rows, target, compression="snappy")
else:
    options = pa.csv.WriteOptions(include_header=False, delimiter=DELIMITER, quoting_style="none")
    pa.csv.write_csv(pa.orc.read_table(source), target, options)
