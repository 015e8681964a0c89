"""The JDK, and the class paths of Hadoop and Hive."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from .server import PROGRAMS, REPOSITORY, ServerError

SOURCES = Path(__file__).parent / "java"
JAVA_HOME = Path(sys.prefix, "lib/jvm")
OPENED_PACKAGES = [
    *("io", "lang", "lang.reflect", "net", "nio"),
    *("util", "util.concurrent", "util.concurrent.atomic", "util.regex"),
]
JAVA = [
    str(JAVA_HOME / "bin/java"),
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
]


def class_path(profile: str) -> str:
    """The jars of a profile of java/pom.xml and our classes for it, which are fetched and compiled on first use."""
    sources = sorted([*SOURCES.glob("common/*.java"), *SOURCES.glob(f"{profile}/*.java")])
    inputs = [SOURCES / "pom.xml", SOURCES / "log4j.properties", *sources]
    # A changed input gets a new directory, since a running server still loads classes from the old one.
    version = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:12]
    directory = REPOSITORY / "build/java" / f"{profile}-{version}"
    listing = directory / "class-path"
    if not listing.exists():
        shutil.rmtree(directory, ignore_errors=True)
        classes = directory / "classes"
        # The servers insist on their web pages, which the jars lack.
        for pages in ("hdfs", "datanode", "static"):
            (classes / "webapps" / pages).mkdir(parents=True)
        path = os.pathsep.join(map(str, [classes, *_fetch_jars(profile, directory)]))
        _run([JAVA_HOME / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", path, "-d", classes, *sources])
        shutil.copy(SOURCES / "log4j.properties", classes)
        listing.write_text(path)
    # The checkout may have moved since the list was written.
    return os.pathsep.join(str(directory / Path(entry).name) for entry in listing.read_text().split(os.pathsep))


def _fetch_jars(profile: str, directory: Path) -> list[Path]:
    print(f"Fetching Hadoop and {profile} with Maven", flush=True)
    resolved = directory / "resolved"
    goal = ["org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath", f"-Dmdep.outputFile={resolved}"]
    # The machine's own Maven and JDK come first, because they know its mirrors and certificates.
    variables = {"PATH": f"{os.environ['PATH']}:{PROGRAMS}", "MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}
    _run(["mvn", "-B", "-q", "-f", SOURCES / "pom.xml", "-P", profile, "-Dmaven.artifact.threads=16", *goal], variables)
    # The servers' account may have no way into the caller's Maven repository.
    jars = [Path(jar) for jar in resolved.read_text().split(os.pathsep)]
    return [Path(shutil.copy(jar, directory / f"{index}-{jar.name}")) for index, jar in enumerate(jars)]


def _run(command: list[str | Path], variables: dict[str, str] | None = None) -> None:
    result = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    if result.returncode != 0:
        raise ServerError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
