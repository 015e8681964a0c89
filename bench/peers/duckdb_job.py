"""Runs SQL in DuckDB. Arguments: the SQL, then the scanners to load from their packages."""

import sys
from importlib.resources import files

import duckdb

statements, *scanners = sys.argv[1:]
settings = {"autoinstall_known_extensions": False, "preserve_insertion_order": False, "threads": 2}
connection = duckdb.connect(config=settings)
for scanner in scanners:
    path = files(f"duckdb_extension_{scanner}") / f"extensions/v{duckdb.__version__}/{scanner}.duckdb_extension"
    connection.execute(f"LOAD '{path}'")
connection.execute(statements)
