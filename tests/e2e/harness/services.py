"""Where the test servers are."""

import json
import os
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
SERVICES = Path(os.environ.get("LADLE_SERVICES", REPOSITORY / "build/services")).resolve()
HOST = "127.0.0.1"
TLS = SERVICES / "tls"


@cache
def port_of(kind: str) -> int:
    description = SERVICES / "env.json"
    assert description.exists(), f"there are no test servers in {SERVICES}: run `make services`"
    return json.loads(description.read_text())["ports"][kind]
