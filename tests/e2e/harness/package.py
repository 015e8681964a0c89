"""Packs the program under test, and runs the package on a machine that has nothing else."""

import os
import subprocess
import sys
from pathlib import Path

from .ladle import BINARY, Ladle
from .services import HOST, REPOSITORY, SERVICES

BUILD_ENVIRONMENT = (REPOSITORY / "build/env/build").resolve()
# The C library of CentOS 7.
OLD_GLIBC = BUILD_ENVIRONMENT / "x86_64-conda-linux-gnu/sysroot/lib64"
TEST_PROGRAMS = Path(sys.prefix, "bin")
HOME_OF_PACKAGE = Path("/opt/my tools/ladle")


def ship(action: str, destination: Path, **options) -> subprocess.CompletedProcess:
    """What `make package` and `make install` run."""
    command = [REPOSITORY / "build/env/package/bin/python", REPOSITORY / "packaging/ship.py", action]
    return subprocess.run([*command, BINARY, BUILD_ENVIRONMENT, destination], capture_output=True, text=True, **options)


class LadleOnBareMachine(Ladle):
    """Sees only the package, an old glibc, the test's directory and the servers' settings. It has no variables."""

    def __init__(self, package: Path, scratch: Path) -> None:
        super().__init__(home=scratch / "home", cluster=scratch / "home/.ladle")
        self.env = {}
        self.etc = scratch / "etc"
        self.etc.mkdir()
        (self.etc / "passwd").write_text(f"etl:x:{os.geteuid()}:{os.getegid()}::{self.home}:/\n")
        (self.etc / "hosts").write_text(f"{HOST} localhost\n")
        (self.etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        self._sandbox = [TEST_PROGRAMS / "bwrap", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
        self._sandbox += ["--tmpfs", "/tmp", "--bind", scratch, scratch]
        for source, place in {
            package: HOME_OF_PACKAGE,
            OLD_GLIBC: "/lib64",
            self.etc: "/etc",
            SERVICES: SERVICES,
        }.items():
            self._sandbox += ["--ro-bind", source, place]

    def command(self, *args: object, program: Path = BINARY) -> list[str]:
        inside = super().command(*args, program=HOME_OF_PACKAGE / "bin" / program.name)
        return [*map(str, self._sandbox), *inside]
