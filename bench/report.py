"""Prints the figures and the targets as Markdown tables, aligned so that they also read in a terminal."""

import os
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from .cells import Measurement, Target
from .servers import MariaDb, MySql, Postgres

PEER_PACKAGES = ("duckdb", "polars", "connectorx", "sling-linux-amd64", "pyspark", "pyarrow")


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def figures(measured: Measurement) -> list[str]:
    bound = "> " if measured.stopped else ""
    return [f"{bound}{measured.wall:.2f}", f"{bound}{measured.cpu:.2f}", f"{bound}{measured.memory:.0f}"]


def cell_table(results: Mapping[str, Measurement]) -> str:
    rows = [[name, *figures(measured)] for name, measured in results.items()]
    return table([["Cell", "Wall s", "Client CPU s", "Peak MiB"], *rows])


def target_table(targets: Sequence[Target], results: Mapping[str, Measurement]) -> str:
    rows = [["Target", "Measured", "At most", "Result"]]
    for target in targets:
        if (value := target.value(results)) is not None:
            verdict = "met" if value <= target.at_most else "missed"
            rows.append([target.name, f"{value:.3g}", f"{target.at_most:.3g}", verdict])
    return table(rows)


def setting(scale: float, repeat: int) -> str:
    servers = [kind(kind.own_database) for kind in (Postgres, MySql, MariaDb)]
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    machine = " of ".join([f"{len(os.sched_getaffinity(0))} cores", *processors])
    programs = [
        f"{server.name} {re.findall(r'[0-9.]+', server.sql('SELECT VERSION()')[0][0])[0]}" for server in servers
    ]
    programs += [f"{package} {version(package)}" for package in PEER_PACKAGES]
    return f"Scale {scale:g}, median of {repeat}, on {machine}.\n{', '.join(programs)}."
