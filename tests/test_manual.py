"""The manual's links, and the paths that CONTRIBUTING.md names, lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return not target.exists() or bool(anchor and anchor not in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))
    assert [link for link in links if is_broken(page, link)] == []


def test_paths_in_the_contributor_guide_exist():
    paths = re.findall(r"`(\w+/[\w./]*|\w+\.py)`", prose_of(ROOT / "CONTRIBUTING.md"))
    assert paths
    folders = (ROOT, ROOT / "claude_memory")
    assert [p for p in paths if not any((folder / p).exists() for folder in folders)] == []
