"""Where the benchmark finds its programs and keeps its files."""

import os
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
LADLE = Path(os.environ.get("LADLE", REPOSITORY / "build/release/bin/ladle")).resolve()
DRAIN = Path(os.environ.get("LADLE_DRAIN", REPOSITORY / "build/release/bin/ladle-drain")).resolve()
SERVICES = Path(os.environ.get("LADLE_SERVICES", REPOSITORY / "build/services")).resolve()
PROGRAMS = Path(sys.prefix, "bin")
STORE = REPOSITORY / "build/bench"
# Emptied before each run. Every program starts in it and writes its result to OUTPUT.
SCRATCH = STORE / f"scratch-{os.getpid()}"
OUTPUT = SCRATCH / "out"
