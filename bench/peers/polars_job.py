"""Streams files through SQL with Polars. Its argument is JSON: `tables` by name, each a format, a pattern and the
columns' types; the `query`; the target's `format` and `path`."""

import json
import re
import sys

import polars as pl

TYPES = {"BIGINT": pl.Int64, "INT": pl.Int32, "DOUBLE PRECISION": pl.Float64, "DATE": pl.Date, "TIMESTAMP": pl.Datetime}
DIALECT = {"separator": "|"}


def type_of(name: str) -> object:
    return pl.Decimal(*map(int, re.findall(r"\d+", name))) if "DECIMAL" in name else TYPES.get(name, pl.String)


def scan(file_format: str, pattern: str, columns: dict[str, str]) -> "pl.LazyFrame":
    if file_format == "parquet":
        return pl.scan_parquet(pattern)
    schema = {name: type_of(kind) for name, kind in columns.items()}
    return pl.scan_csv(pattern, schema=schema, has_header=False, null_values="\\N", quote_char=None, **DIALECT)


job = json.loads(sys.argv[1])
rows = pl.SQLContext({name: scan(*table) for name, table in job["tables"].items()}).execute(job["query"])
if job["format"] == "parquet":
    rows.sink_parquet(job["path"], compression="snappy")
else:
    rows.sink_csv(job["path"], include_header=False, **DIALECT)
