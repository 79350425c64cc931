"""The audit's findings, and the count of the tokens that they waste."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from claude_memory.files.disk import is_within


class FindingKind(StrEnum):
    """The kinds of finding. The values are the `kind` of `audit --json`."""

    IDENTICAL_FILE = "identical_file"
    REPEATED_PASSAGE = "repeated_passage"
    SIMILAR_PASSAGE = "similar_passage"
    INDEX_REPEATS = "index_repeats"
    INDEX_TOO_LONG = "index_too_long"
    ONE_PROJECT_ONLY = "one_project_only"
    SPLIT_MEMORY = "split_memory"
    SIMILAR_NOTES = "similar_notes"
    BROKEN_IMPORT = "broken_import"
    IMPORT_CYCLE = "import_cycle"
    IMPORT_TOO_DEEP = "import_too_deep"
    UNREADABLE = "unreadable"
    SUPERSEDED = "superseded"


class Location(NamedTuple):
    """A line in a file, counted from 1."""

    path: str
    line: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One problem in an instruction file, with its cost in tokens and advice on fixing it."""

    kind: FindingKind
    at: Location
    message: str
    fix: str
    tokens: int = 0
    other: Location | None = None
    """The other copy, for a repeat."""
    wasted: Sequence[int] = ()
    """The numbers of the lines that cost tokens in every conversation and add nothing."""
    removable: Sequence[int] = ()
    """The numbers of the lines that `--fix` removes."""


def wasted_tokens(findings: Iterable[Finding]) -> int:
    """The total of wasted tokens. A line with several findings counts once."""
    counted: set[Location] = set()
    total = 0
    for finding in sorted(findings, key=lambda finding: -finding.tokens):
        spots = {Location(finding.at.path, line) for line in finding.wasted}
        if spots and counted.isdisjoint(spots):
            counted |= spots
            total += finding.tokens
    return total


def shown(path: str, folder: str = "") -> str:
    """A path for display: relative to `folder` if it is inside, else with `~` for the home."""
    home = os.path.expanduser("~")
    if folder and path != folder and is_within(path, folder):
        return os.path.relpath(path, folder)
    return "~" + path[len(home) :] if is_within(path, home) and home != "/" else path
