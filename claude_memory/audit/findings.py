"""What the audit reports."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from claude_memory.files.disk import is_within


class FindingKind(StrEnum):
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
    path: str
    line: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    kind: FindingKind
    at: Location
    message: str
    fix: str
    tokens: int = 0
    other: Location | None = None
    """Where the same thing is said."""
    wasted: Sequence[int] = ()
    """The lines whose tokens every conversation here pays for nothing."""
    removable: Sequence[int] = ()
    """Those that `--fix` takes out."""


def wasted_tokens(findings: Iterable[Finding]) -> int:
    """A line that has two things wrong with it is counted once."""
    counted: set[Location] = set()
    total = 0
    for finding in sorted(findings, key=lambda finding: -finding.tokens):
        spots = {Location(finding.at.path, line) for line in finding.wasted}
        if spots and counted.isdisjoint(spots):
            counted |= spots
            total += finding.tokens
    return total


def shown(path: str, folder: str = "") -> str:
    """A path as a message gives it: from the folder if it is inside, else from the home."""
    home = os.path.expanduser("~")
    if folder and path != folder and is_within(path, folder):
        return os.path.relpath(path, folder)
    return "~" + path[len(home) :] if is_within(path, home) and home != "/" else path
