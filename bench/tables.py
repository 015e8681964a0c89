"""The tables that are measured. Their types are spelled so that MySQL, PostgreSQL and DuckDB all read them."""

from dataclasses import dataclass

DELIMITER = "|"
HIVE_TYPES = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE", "BYTEA": "BINARY"}


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: dict[str, str]
    primary_key: tuple[str, ...]
    text_column: str  # Never NULL; its total length is part of every check.

    @property
    def key(self) -> str:
        return next(iter(self.columns))

    def digest_query(self, source: str) -> str:
        return f"SELECT COUNT(*), SUM({self.key}), SUM(LENGTH({self.text_column})) FROM {source}"

    def hive_columns(self) -> str:
        kinds = ("STRING" if "CHAR" in kind else HIVE_TYPES.get(kind, kind) for kind in self.columns.values())
        return ", ".join(f"{name} {kind}" for name, kind in zip(self.columns, kinds, strict=True))


LINEITEM = Table(
    "lineitem",
    {
        "l_orderkey": "BIGINT",
        "l_partkey": "INT",
        "l_suppkey": "INT",
        "l_linenumber": "INT",
        "l_quantity": "DECIMAL(15,2)",
        "l_extendedprice": "DECIMAL(15,2)",
        "l_discount": "DECIMAL(15,2)",
        "l_tax": "DECIMAL(15,2)",
        "l_returnflag": "CHAR(1)",
        "l_linestatus": "CHAR(1)",
        "l_shipdate": "DATE",
        "l_commitdate": "DATE",
        "l_receiptdate": "DATE",
        "l_shipinstruct": "VARCHAR(25)",
        "l_shipmode": "VARCHAR(10)",
        "l_comment": "VARCHAR(44)",
    },
    primary_key=("l_orderkey", "l_linenumber"),
    text_column="l_comment",
)

ARTICLES = Table(
    "articles",
    {
        "id": "BIGINT",
        "title": "VARCHAR(100)",
        "author": "VARCHAR(40)",
        "body": "TEXT",
        "score": "DOUBLE PRECISION",
        "latitude": "DOUBLE PRECISION",
        "created": "TIMESTAMP",
        "edited": "TIMESTAMP",
    },
    primary_key=("id",),
    text_column="title",
)

ATTACHMENTS = Table("attachments", {"id": "BIGINT", "content": "TEXT"}, primary_key=("id",), text_column="content")
