"""The benchmark's database on each server, as each program addresses it. TLS is off for all of them."""

import json
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from .places import SERVICES
from .tables import DELIMITER, Table

HOST = "127.0.0.1"


class Server(ABC):
    name: str
    user: str
    own_database: str
    type_names: ClassVar[dict[str, str]] = {}

    def __init__(self, database: str) -> None:
        services = json.loads((SERVICES / "env.json").read_text())
        self.database = database
        self.port = int(services["ports"][self.name])
        self.clients = Path(services["clients"])

    @abstractmethod
    def client(self, statement: str) -> list[str]:
        """The server's own client, running one statement and printing tab-separated rows."""

    @abstractmethod
    def loader(self, table: str, file: Path) -> list[str]:
        """The server's own bulk loader."""

    @abstractmethod
    def settle(self, table: str) -> None:
        """Does now the upkeep that the server would otherwise do on a loaded table during a timed run."""

    @abstractmethod
    def halves(self, table: Table) -> list[str]:
        """Two queries that read the table along its cheapest path."""

    @property
    @abstractmethod
    def jdbc_url(self) -> str: ...

    @property
    @abstractmethod
    def uri(self) -> str: ...

    def sql(self, statement: str) -> list[list[str]]:
        done = subprocess.run(self.client(statement), stdout=subprocess.PIPE, text=True, check=True)
        return [line.split("\t") for line in done.stdout.splitlines()]

    def create(self, name: str, table: Table, *, keyed: bool = True) -> None:
        items = [f"{column} {self.type_names.get(kind, kind)}" for column, kind in table.columns.items()]
        if keyed:
            items.append(f"PRIMARY KEY ({', '.join(table.primary_key)})")
        self.sql(f"DROP TABLE IF EXISTS {name}")
        self.sql(f"CREATE TABLE {name} ({', '.join(items)})")

    def load(self, table: str, file: Path) -> None:
        subprocess.run(self.loader(table, file), check=True)

    def key_range(self, table: Table) -> tuple[int, int]:
        ((low, high),) = self.sql(f"SELECT MIN({table.key}), MAX({table.key}) FROM {table.name}")
        return int(low), int(high)

    @property
    def ladle_flags(self) -> list[str]:
        return ["--connect", self.jdbc_url, "--username", self.user]


class Postgres(Server):
    name = "postgres"
    user = "postgres"
    own_database = "postgres"

    def client(self, statement: str) -> list[str]:
        quiet = f"{self.uri}&options=-cclient_min_messages%3Dwarning"
        return [str(self.clients / "psql"), "-XqAt", "-F", "\t", quiet, "-c", statement]

    def loader(self, table: str, file: Path) -> list[str]:
        return self.client(f"\\copy {table} FROM '{file}' (DELIMITER '{DELIMITER}', ENCODING 'UTF8')")

    def settle(self, table: str) -> None:
        self.sql(f"VACUUM (FREEZE, ANALYZE) {table}")
        self.sql("CHECKPOINT")

    def halves(self, table: Table) -> list[str]:
        ((middle,),) = self.sql(f"SELECT relpages / 2 FROM pg_class WHERE oid = '{table.name}'::regclass")
        return [f"SELECT * FROM {table.name} WHERE ctid {side} '({middle},0)'" for side in ("<", ">=")]

    @property
    def jdbc_url(self) -> str:
        return f"jdbc:postgresql://{HOST}:{self.port}/{self.database}?sslmode=disable"

    @property
    def uri(self) -> str:
        return f"postgresql://{self.user}@{HOST}:{self.port}/{self.database}?sslmode=disable"


class MySql(Server):
    name = "mysql"
    user = "root"
    own_database = "mysql"
    type_names: ClassVar = {"TIMESTAMP": "DATETIME(6)", "TEXT": "MEDIUMTEXT"}

    def client(self, statement: str) -> list[str]:
        address = ["-h", HOST, "-P", str(self.port), "-u", self.user, "--ssl-mode=DISABLED", self.database]
        return [str(self.clients / "mysql"), "--no-defaults", "--local-infile", "-BN", *address, "-e", statement]

    def loader(self, table: str, file: Path) -> list[str]:
        dialect = f"CHARACTER SET utf8mb4 FIELDS TERMINATED BY '{DELIMITER}'"
        return self.client(f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table} {dialect}")

    def settle(self, table: str) -> None:
        self.sql(f"ANALYZE TABLE {table}")

    def halves(self, table: Table) -> list[str]:
        middle = sum(self.key_range(table)) // 2
        return [f"SELECT * FROM {table.name} WHERE {table.key} {side} {middle}" for side in ("<", ">=")]

    @property
    def jdbc_url(self) -> str:
        return f"jdbc:mysql://{HOST}:{self.port}/{self.database}?useSSL=false"

    @property
    def uri(self) -> str:
        return f"mysql://{self.user}@{HOST}:{self.port}/{self.database}"
