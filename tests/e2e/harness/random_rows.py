"""Seeded random tables, weighted towards the values that break text formats and type conversions."""

import math
import struct
from collections.abc import Callable
from datetime import date, datetime, timedelta
from random import Random

from .databases import Database

FRAGMENTS = [*",\t|\n\r\\\"' \x01\x1aNn0", "\r\n", "\\N", "null", "NULL", "\\.", "\ufeff", "é", "港", "🦉", "word"]
Generator = Callable[[Random], object]


def integer(low: int, high: int) -> Generator:
    return lambda random: random.choice([low, high, 0, random.randint(low, high), random.randint(0, 100)])


def text(random: Random) -> str:
    return "".join(random.choices(FRAGMENTS, k=random.choice([0, 1, 1, 2, 5, 20])))


def binary(random: Random) -> bytes:
    return random.randbytes(random.choice([0, 1, 3, 200]))


def floating(code: str) -> Generator:
    """Any finite bit pattern of a `struct` format."""

    def generate(random: Random) -> float:
        (value,) = struct.unpack(code, random.randbytes(struct.calcsize(code)))
        return value if math.isfinite(value) else 0.0

    return generate


def decimal(precision: int, scale: int) -> Generator:
    def generate(random: Random) -> str:
        whole, fraction = divmod(random.randrange(10 ** random.randint(1, precision)), 10**scale)
        return f"{random.choice(['', '-'])}{whole}.{fraction:0{scale}}"

    return generate


def day(random: Random) -> str:
    return date.fromordinal(random.randint(date(1000, 1, 1).toordinal(), date.max.toordinal())).isoformat()


def moment(first_year: int, last_year: int) -> Generator:
    def generate(random: Random) -> str:
        start = datetime(random.randint(first_year, last_year), 1, 1)
        # Zeros at the end of a fraction are a matter of spelling, which only SQLite would keep.
        microseconds = random.choice([0, random.randrange(100_000) * 10 + random.randint(1, 9)])
        return str(start + timedelta(seconds=random.randrange(365 * 86_400), microseconds=microseconds))

    return generate


def duration(random: Random) -> str:
    clock = f"{random.randrange(838)}:{random.randrange(60):02}:{random.randrange(60):02}.{random.randrange(10**6):06}"
    return random.choice(["", "-"]) + clock


SHARED = {"BIGINT": integer(-(2**63), 2**63 - 1), "DOUBLE PRECISION": floating("d"), "DATE": day, "TEXT": text}
SERVER = SHARED | {
    "SMALLINT": integer(-(2**15), 2**15 - 1),
    "DECIMAL(15,2)": decimal(15, 2),
    "DECIMAL(38,12)": decimal(38, 12),
    "DECIMAL(60,20)": decimal(60, 20),
    "VARCHAR(100)": text,
}
MYSQL = SERVER | {
    "BIGINT UNSIGNED": integer(0, 2**64 - 1),
    "BIT(20)": integer(0, 2**20 - 1),
    "FLOAT": floating("f"),
    "DATETIME(6)": moment(1000, 9999),
    "TIMESTAMP(6) NULL": moment(1971, 2037),
    "TIME(6)": duration,
    "BLOB": binary,
}
GENERATORS: dict[str, dict[str, Generator]] = {
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "postgres": SERVER
    | {
        "boolean": lambda random: random.random() < 0.5,
        "real": floating("f"),
        "numeric": decimal(70, 25),
        "timestamp": moment(1, 9999),
        "timestamptz": moment(1900, 2200),
        "interval": duration,
        "text[]": lambda random: [text(random) for _ in range(random.randrange(3))],
        "bytea": binary,
    },
    "sqlite": SHARED | {"DECIMAL(12,3)": decimal(12, 3), "DATETIME": moment(1000, 9999), "BLOB": binary},
}


def create_random_table(db: Database, seed: str, rows: int) -> None:
    """Table `t`, with the columns in a random order and a tenth of the values NULL."""
    random = Random(seed)
    columns = list(GENERATORS[db.kind].items())
    random.shuffle(columns)
    definition = ", ".join(["id INT PRIMARY KEY", *(f"c{i} {declared}" for i, (declared, _) in enumerate(columns))])
    values = ([key, *(None if random.random() < 0.1 else make(random) for _, make in columns)] for key in range(rows))
    db.create(definition, values)
