"""Reads and writes Avro files with fastavro."""

from collections.abc import Iterable
from pathlib import Path

import fastavro
import pyarrow as pa

TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "string": pa.string(),
    "char": pa.string(),
    "varchar": pa.string(),
    "date": pa.date32(),
    "timestamp-millis": pa.timestamp("ms", "UTC"),
    "timestamp-micros": pa.timestamp("us", "UTC"),
    "local-timestamp-micros": pa.timestamp("us"),
}


def arrow_type(field: dict) -> pa.DataType:
    _, kind = field["type"]
    name = kind if isinstance(kind, str) else kind["logicalType"]
    return pa.decimal128(kind["precision"], kind["scale"]) if name == "decimal" else TYPES[name]


def schema(path: Path) -> dict:
    with path.open("rb") as file:
        return fastavro.reader(file).writer_schema


def read_table(path: Path) -> pa.Table:
    """Of flat columns that ladle wrote, under the names that they had in their database."""
    fields = schema(path)["fields"]
    with path.open("rb") as file:
        records = list(fastavro.reader(file))
    columns = [pa.array([record[field["name"]] for record in records], arrow_type(field)) for field in fields]
    return pa.table(columns, [field.get("columnName", field["name"]) for field in fields])


def write(path: str | Path, fields: dict[str, object] | list[dict], rows: Iterable[tuple], **options) -> Path:
    """`fields` maps names to types, or lists whole fields."""
    listed = fields if isinstance(fields, list) else [{"name": name, "type": kind} for name, kind in fields.items()]
    records = ({field["name"]: value for field, value in zip(listed, row, strict=True)} for row in rows)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "t", "fields": listed}, records, **options)
    return path
