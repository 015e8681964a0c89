"""Imports and exports through ODBC, against the same jobs on ladle's native connection."""

import subprocess
from dataclasses import replace

from ..cells import Cell, Suite
from ..dataset import Dataset
from ..places import REPOSITORY
from ..servers import HOST, Server
from ..tables import LINEITEM
from .exports import Exports
from .imports import Imports

LIBRARIES = {"postgres": "psqlodbcw.so", "mysql": "libmaodbc.so"}
TIMES_NATIVE = 2.5


def odbc_url(server: Server) -> str:
    script = [REPOSITORY / "scripts/get-odbc-drivers", REPOSITORY / "build/odbc"]
    drivers = subprocess.run(script, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    return f"odbc:Driver={drivers}/{LIBRARIES[server.name]};Server={HOST};Port={server.port};Database={server.database}"


def define_pair(suite: Suite, server: Server, job: str, cell: Cell) -> None:
    url = odbc_url(server)
    command = [url if word == server.jdbc_url else word for word in cell.command]
    native = suite.add(replace(cell, name=f"odbc/{server.name}/{job}-native"))
    suite.bound_time(suite.add(replace(cell, name=f"odbc/{server.name}/{job}", command=command)), TIMES_NATIVE, native)


def define(suite: Suite, dataset: Dataset) -> None:
    for server in dataset.servers:
        imports = Imports(server, LINEITEM, dataset.expected("lineitem"))
        # Through ODBC, MySQL shares no snapshot.
        flags = ["--relaxed-isolation"] if server.name == "mysql" else []
        define_pair(suite, server, "import", imports.ladle("parquet", 2, *flags))
        exports = Exports(server, dataset)
        define_pair(suite, server, "export", exports.cell("", exports.ladle(dataset.folder("export"))))
