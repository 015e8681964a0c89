"""The matrix's tables. Each value is a function of its row's `id`, in DuckDB's SQL."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..tables import Table

PARTITIONS = 2_000


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    rows: int  # At scale 1.
    values: dict[str, tuple[str, str]]  # Each column's type and expression.

    @cached_property
    def table(self) -> Table:
        columns = {"id": "BIGINT", "label": "VARCHAR(12)"} | {name: kind for name, (kind, _) in self.values.items()}
        return Table(self.name, columns, primary_key=("id",), text_column="label")

    def query(self, rows: int) -> str:
        items = ", ".join(f"({value})::{kind} AS {name}" for name, (kind, value) in self.values.items())
        return f"SELECT id, 'kind-' || hash(id) % 30 AS label, {items} FROM range(1, {rows + 1}) AS ids (id)"


def below(limit: int, salt: int) -> str:
    return f"(hash(id * 1009 + {salt}) % {limit})::BIGINT"


def assorted(number: int) -> tuple[str, str]:
    return [
        ("INT", below(1_000_000, number)),
        ("DOUBLE PRECISION", f"{below(10**9, number)} / 1000"),
        ("VARCHAR(8)", f"'v' || {below(10 ** (number % 6 + 1), number)}"),
        ("DATE", f"DATE '2015-01-01' + {below(4000, number)}::INT"),
        ("DECIMAL(9,2)", f"{below(10**8, number)} / 100"),
    ][number % 5]


def seldom(number: int) -> tuple[str, str]:
    kind, value = assorted(number)
    return kind, f"CASE WHEN {below(20, number + 500)} = 0 THEN {value} END"


def huge_decimal(number: int) -> tuple[str, str]:
    whole = f"{below(10**14, number)}::HUGEINT * {10**14} + {below(10**14, number + 50)}"
    return "DECIMAL(38,10)", f"({whole})::DECIMAL(38,10) + {below(10**10, number + 99)}::DECIMAL(10) * 0.0000000001"


EVENTS = Shape(
    "events",
    2_000_000,
    {
        "account": ("INT", below(100_000, 1)),
        "token": ("CHAR(32)", "md5((id // 7)::TEXT)"),
        "happened": ("TIMESTAMP", f"TIMESTAMP '2025-01-01' + to_milliseconds(id * 977 + {below(900, 2)})"),
        "amount": ("DECIMAL(12,2)", f"{below(500_000, 3)} / 100"),
        "ratio": ("DOUBLE PRECISION", f"CASE WHEN id % 9 > 0 THEN {below(10**15, 4)} / 1e15 END"),
        "page": ("VARCHAR(200)", f"'/shop/' || {below(400, 5)} || '/item?sku=' || {below(10**7, 6)} || '&ref=mail'"),
        "due": ("DATE", f"DATE '2025-01-01' + {below(700, 7)}::INT"),
        "store": ("INT", below(PARTITIONS, 8)),
    },
)
# Sentences of 20 characters, drawn from 5,000. A few hundred characters make up most of them, as in real prose.
SENTENCE = "array_to_string([chr((19968 + 3000 * pow(hash(n * 31 + c) % 1000 / 1000, 3))::INT) for c in range(20)], '')"
SENTENCES = f"(SELECT list({SENTENCE} ORDER BY n) FROM range(5000) AS numbers (n))"
CHOSEN = "[(hash(id * 101 + s) % 5000)::INT + 1 for s in range(20 + id % 30)]"
CHINESE = f"array_to_string(list_select({SENTENCES}, {CHOSEN}), '。')"
RANDOM_BYTES = "unhex(array_to_string([sha256((id * 100003 + n)::TEXT) for n in range(15625)], ''))"

SMALL = replace(EVENTS, name="small", rows=1_000)
TENTH = replace(EVENTS, name="tenth", rows=EVENTS.rows // 10)
NARROW = Shape("narrow", 5_000_000, {"reading": ("INT", below(100_000, 1))})
WIDE = Shape("wide", 30_000, {f"c{number}": assorted(number) for number in range(498)})
PROSE = Shape("chinese", 80_000, {"body": ("TEXT", CHINESE)})
SPARSE = Shape("sparse", 1_000_000, {f"c{number}": seldom(number) for number in range(48)})
BLOBS = Shape("blobs", 400, {"content": ("BYTEA", RANDOM_BYTES)})
DECIMALS = Shape("decimals", 700_000, {f"c{number}": huge_decimal(number) for number in range(6)})
SHAPES = [EVENTS, SMALL, NARROW, WIDE, PROSE, SPARSE, BLOBS, DECIMALS]
