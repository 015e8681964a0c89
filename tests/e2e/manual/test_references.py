"""What the manual's pages point to exists."""

import re

import pytest

from harness.manual import PAGES, anchors, prose
from harness.services import REPOSITORY

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@each_page
def test_links_lead_to_a_file_and_to_one_heading(page):
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not heading or anchors(target).count(heading) == 1, f"{name}#{heading}"


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    listed = re.findall(r"^\| \[.+\]\((\S+)\)", prose(readme), re.MULTILINE)
    assert sorted(REPOSITORY / name for name in listed) == pages


@each_page
def test_named_parts_of_the_repository_exist(page):
    for path in re.findall(r"`((?:src|tests|bench|scripts|packaging|examples)/[\w./-]*)`", prose(page)):
        assert (REPOSITORY / path).exists(), path
