"""Runs clang-tidy on the translation units of a CMake build, except those that passed with the same inputs before."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
CLANG_TIDY = Path(sys.prefix, "bin/clang-tidy")
PASSED = REPOSITORY / "build/cache/tidy"


@dataclass(frozen=True)
class Unit:
    source: Path
    directory: Path
    compiler: str
    flags: list[str]


def read_units(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        # CMake ends each command with `-o OBJECT -c SOURCE`.
        units.append(Unit(Path(entry["file"]), Path(entry["directory"]), compiler, words[: words.index("-o")]))
    return [unit for unit in units if not unit.source.is_relative_to(build)]


def output_of(command: list[str], directory: Path = REPOSITORY) -> str:
    return subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@cache
def toolchain_flags(compiler: str) -> list[str]:
    """Points clang at the standard library and the sysroot that GCC compiles against."""
    return [
        f"--target={output_of([compiler, '-dumpmachine'])}",
        f"--sysroot={output_of([compiler, '-print-sysroot'])}",
        f"--gcc-install-dir={Path(output_of([compiler, '-print-libgcc-file-name'])).parent}",
        f"-isystem{Path(compiler).parents[1] / 'include'}",  # Built into conda's GCC.
        "-Wno-everything",  # Warnings are GCC's job.
    ]


@cache
def content_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: Unit) -> str:
    rule = output_of([unit.compiler, *unit.flags, "-M", "-MT", "unit", str(unit.source)], unit.directory)
    _, *included = shlex.split(rule.replace("\\\n", " "))
    digest = hashlib.sha256(shlex.join([str(unit.source), *unit.flags]).encode())
    for path in (CLANG_TIDY, REPOSITORY / ".clang-tidy", Path(__file__), *map(Path, included)):
        digest.update(content_digest(unit.directory / path))
    return digest.hexdigest()


def check(unit: Unit) -> bool:
    record = PASSED / fingerprint(unit)
    if record.exists():
        return True
    command = [str(CLANG_TIDY), "--quiet", str(unit.source), "--", *unit.flags, *toolchain_flags(unit.compiler)]
    done = subprocess.run(command, cwd=unit.directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout, flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="*", help="check only these files or folders")
    args = parser.parse_args()

    wanted = [path.resolve() for path in args.sources] or [REPOSITORY]
    units = [unit for unit in read_units(args.build.resolve()) if any(map(unit.source.is_relative_to, wanted))]
    if not units:
        parser.error("there is no translation unit to check")
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, units)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(units)} translation units")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
