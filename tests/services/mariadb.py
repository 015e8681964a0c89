"""MariaDB, from the distribution's packages."""

import subprocess
from functools import cached_property
from pathlib import Path

from .mysql import MySqlFamily
from .server import REPOSITORY, ServerError


class MariaDb(MySqlFamily):
    name = "mariadb"

    @cached_property
    def prefix(self) -> Path:
        script = [REPOSITORY / "scripts/get-mariadb", REPOSITORY / "build/mariadb"]
        found = subprocess.run(script, stdout=subprocess.PIPE, text=True)
        if found.returncode != 0:
            raise ServerError("There is no MariaDB server to start.")
        return Path(found.stdout.strip())

    def environment(self) -> dict[str, str]:
        libraries = [*self.prefix.glob("lib/*-linux-gnu"), *self.prefix.parent.glob("lib/*-linux-gnu")]
        return super().environment() | {"LD_LIBRARY_PATH": ":".join(map(str, libraries))}

    def initialize(self) -> None:
        places = ["--no-defaults", f"--basedir={self.prefix}", f"--datadir={self.data}"]
        accounts = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        self.run_setup([str(self.prefix / "bin/mariadb-install-db"), *places, *accounts])

    def command(self) -> list[str]:
        return [str(next(self.prefix.glob("*/mariadbd"))), *self.shared_options(), f"--basedir={self.prefix}"]
