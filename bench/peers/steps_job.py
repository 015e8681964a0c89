"""Runs commands one after another. Its argument is JSON: a list of them, each a list of words."""

import json
import signal
import subprocess
import sys

# Unwinding kills the running step.
signal.signal(signal.SIGTERM, signal.default_int_handler)
for command in json.loads(sys.argv[1]):
    subprocess.run(command, check=True)
