"""A throwaway certificate authority, so that clients can verify the servers and the servers a client."""

import subprocess
import sys
from pathlib import Path

OPENSSL = f"{sys.prefix}/bin/openssl"
DAYS = "3650"


class Certificates:
    """NAME.pem and NAME.key for `ca`, `server`, `client`, and `other-ca`, which has signed nothing."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def create(self) -> None:
        if (self.directory / "client.pem").exists():
            return
        self.directory.mkdir(parents=True, exist_ok=True)
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        self._issue("ca")
        self._issue("other-ca")
        # Only the address is certified, so that `localhost` is a wrong name for the same server.
        self._issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        self._issue("client", *signed)

    def _issue(self, name: str, *options: str) -> None:
        request = [OPENSSL, "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", DAYS]
        files = ["-subj", f"/CN=ladle test {name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*request, *files, *options], cwd=self.directory, check=True, capture_output=True)
