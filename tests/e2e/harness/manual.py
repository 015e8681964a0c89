"""The README and the pages under docs/, read as a user would copy from them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from .services import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = r"^```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$"
HEADING = r"^#+ (?P<heading>.+)$"


@dataclass(frozen=True)
class Example:
    language: str
    text: str


def anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def prose(page: Path) -> str:
    return re.sub(BLOCK, "", page.read_text(), flags=re.MULTILINE)


def anchors(page: Path) -> list[str]:
    return [anchor(heading) for heading in re.findall(HEADING, prose(page), re.MULTILINE)]


@cache
def examples() -> dict[str, Example]:
    """Every fenced block that is not marked `text`, by a name such as `import#output`, or `import#output 2`."""
    found = {}
    for page in PAGES:
        seen = Counter()
        for match in re.finditer(f"{BLOCK}|{HEADING}", page.read_text(), re.MULTILINE):
            if match["heading"]:
                section = f"{page.stem}#{anchor(match['heading'])}"
            elif match["language"] != "text":
                seen[section] += 1
                name = section if seen[section] == 1 else f"{section} {seen[section]}"
                found[name] = Example(match["language"], match["text"])
    return found


def runs(name: str) -> pytest.MarkDecorator:
    """Gives a test that example, as the argument `example`."""
    return pytest.mark.parametrize("example", [examples()[name]], ids=[name])
