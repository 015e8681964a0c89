"""Arguments: `orc-to-parquet`, or for lineitem `text-to-orc` or `orc-to-text`; the source; the target."""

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
elif job == "orc-to-parquet":
    import pyarrow.dataset

    parquet = pa.dataset.ParquetFileFormat()
    options = parquet.make_write_options(compression="snappy")
    pa.dataset.write_dataset(pa.dataset.dataset(source, format="orc"), target, format=parquet, file_options=options)
else:
    options = pa.csv.WriteOptions(include_header=False, delimiter=DELIMITER, quoting_style="none")
    pa.csv.write_csv(pa.orc.read_table(source), target, options)
