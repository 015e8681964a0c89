"""Scratch databases, reached through drivers that share no code with ladle's."""

import sqlite3
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

import psycopg
import pymysql
from pymysql.constants import CLIENT

from .services import HOST, port_of

MYSQL_FAMILY = ("mysql", "mariadb")
SERVERS = ("postgres", *MYSQL_FAMILY)
ALL = (*SERVERS, "sqlite")


class Database(ABC):
    """An empty database and one session on it, in autocommit mode."""

    kind: str
    name: str
    user: str
    placeholder = "%s"
    binary_type = "BLOB"
    datetime_type = "DATETIME(6)"

    def __init__(self) -> None:
        self.connection = self.connect()

    @abstractmethod
    def connect(self):
        """A further DB-API connection, in autocommit mode."""

    @abstractmethod
    def url(self, **properties: object) -> str:
        """The JDBC URL."""

    @abstractmethod
    def numbers(self, count: int) -> str:
        """A FROM item whose column `n` counts from 1."""

    def flags(self, **properties: object) -> list[str]:
        """The flags that connect ladle to this database."""
        return ["--connect", self.url(**properties), "--username", self.user]

    def close(self) -> None:
        self.connection.close()

    def quote(self, name: str) -> str:
        return f'"{name}"'

    def execute(self, *statements: str) -> None:
        with closing(self.connection.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)

    def rows(self, query: str) -> list[tuple]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def value(self, query: str):
        ((value,),) = self.rows(query)
        return value

    def count(self, table: str = "t") -> int:
        return self.value(f"SELECT COUNT(*) FROM {table}")

    def contents(self, table: str = "t") -> list[tuple]:
        """The table's rows, ordered by its first column."""
        return self.rows(f"SELECT * FROM {table} ORDER BY 1")

    def exact_contents(self, table: str = "t") -> list[str]:
        """Like `contents`, in a form that differs whenever a stored value does."""
        return [repr(row) for row in self.contents(table)]

    def insert(self, table: str, rows: Iterable[Sequence]) -> None:
        rows = list(map(tuple, rows))
        if rows:
            with closing(self.connection.cursor()) as cursor:
                cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join([self.placeholder] * len(rows[0]))})", rows)

    def create(self, columns: str, rows: Iterable[Sequence] = (), table: str = "t") -> None:
        self.execute(f"CREATE TABLE {table} ({columns})")
        self.insert(table, rows)

    def generate(self, expressions: str, count: int, table: str = "t") -> None:
        """Inserts `count` rows of expressions over `n`, and refreshes the table's statistics."""
        self.execute(f"INSERT INTO {table} SELECT {expressions} FROM {self.numbers(count)}")
        self.analyze(table)

    def analyze(self, table: str = "t") -> None:
        self.execute(f"ANALYZE {table}")


class ServerDatabase(Database):
    scheme: str

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name
        self.port = port_of(kind)
        super().__init__()

    def url(self, **properties: object) -> str:
        query = urlencode(properties, safe="/:='")
        return f"jdbc:{self.scheme}://{HOST}:{self.port}/{self.name}" + (f"?{query}" if query else "")


class Postgres(ServerDatabase):
    user = "postgres"
    scheme = "postgresql"
    binary_type = "BYTEA"
    datetime_type = "TIMESTAMP(6)"

    def connect(self):
        address = {"host": HOST, "port": self.port, "user": self.user, "dbname": self.name}
        return psycopg.connect(**address, sslmode="disable", autocommit=True, prepare_threshold=None)

    def numbers(self, count: int) -> str:
        return f"generate_series(1, {count}) AS numbers (n)"

    def exact_contents(self, table: str = "t") -> list[str]:
        return sorted(text for (text,) in self.rows(f"SELECT whole::text FROM {table} AS whole"))


class MySql(ServerDatabase):
    """MySQL or MariaDB."""

    user = "root"

    @property
    def scheme(self) -> str:
        return self.kind

    def connect(self):
        address = {"host": HOST, "port": self.port, "user": self.user, "database": self.name}
        return pymysql.connect(**address, ssl_disabled=True, autocommit=True, client_flag=CLIENT.MULTI_STATEMENTS)

    def quote(self, name: str) -> str:
        return f"`{name}`"

    def numbers(self, count: int) -> str:
        # Both servers stop a recursion at 1,000 steps.
        thousand = "WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 999)"
        product = f"SELECT a.i * 1000 + b.i + 1 AS n FROM d a, d b WHERE a.i * 1000 < {count}"
        return f"({thousand} {product} AND a.i * 1000 + b.i < {count} ORDER BY n) AS numbers"

    def analyze(self, table: str = "t") -> None:
        self.execute(f"ANALYZE TABLE {table}")

    def exact_contents(self, table: str = "t") -> list[str]:
        # The server prints only six digits of a FLOAT, and the driver takes a VECTOR for text.
        forms = {"float": "`{}` * 1e0", "vector": "HEX(`{}`)"}
        columns = self.rows(f"SHOW COLUMNS FROM {table}")
        items = [forms.get(kind.partition("(")[0], "`{}`").format(name) for name, kind, *_ in columns]
        return [repr(row) for row in self.rows(f"SELECT {', '.join(items)} FROM {table} ORDER BY 1")]


class Sqlite(Database):
    kind = "sqlite"
    placeholder = "?"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem
        super().__init__()

    def connect(self):
        connection = sqlite3.connect(self.path, isolation_level=None, timeout=60)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    def url(self, **properties: object) -> str:
        return f"jdbc:sqlite:{self.path}"

    def flags(self, **properties: object) -> list[str]:
        return ["--connect", self.url()]

    def numbers(self, count: int) -> str:
        return f"(WITH RECURSIVE d (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < {count}) SELECT n FROM d)"


@contextmanager
def scratch_database(kind: str, directory: Path) -> Iterator[Database]:
    """A new database of one of the kinds in ALL. SQLite's file goes into the directory."""
    name = f"test_{uuid.uuid4().hex[:12]}"
    if kind == "sqlite":
        database = Sqlite(directory / f"{name}.db")
        with closing(database.connection):
            database.execute("VACUUM")  # Writes the header of the file.
            yield database
        return
    driver, own_database, force = (Postgres, "postgres", "WITH (FORCE)") if kind == "postgres" else (MySql, "mysql", "")

    def administer(statement: str) -> None:
        # A session for each, since a test may restart the server.
        admin = driver(kind, own_database)
        with closing(admin.connection):
            admin.execute(statement)

    administer(f"CREATE DATABASE {name}")
    try:
        database = driver(kind, name)
        with closing(database):
            yield database
    finally:
        administer(f"DROP DATABASE {name} {force}")
