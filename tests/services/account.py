"""Who the servers run as. PostgreSQL refuses root, and none of them should have its powers."""

import os
import pwd
import stat
from pathlib import Path


def hand_over(directory: Path) -> None:
    """Makes the directory and its files the servers' own."""
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        for path in (directory, *directory.iterdir()):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)


def launcher(*needed: Path) -> list[str]:
    """The words to put before a server's command, given the paths that it must reach."""
    if os.geteuid() != 0:
        return []
    nobody = pwd.getpwnam("nobody")
    words = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    if not all(parent.stat().st_mode & stat.S_IXOTH for path in needed for parent in path.parents):
        # A checkout under /root is closed to other users. The secure bit keeps the capability in force for access(2).
        words += ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    return words
