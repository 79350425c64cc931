"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from claude_memory.contracts.transfer import ImportResult


class SkipReason(StrEnum):
    """Why something was left out. The names are public, as the keys of `skipped`."""

    ALREADY_HELD = "already_held"
    PURGED = "purged"
    AGED = "aged"
    EXCLUDED = "excluded"
    PAUSED = "paused"
    WITHHELD = "withheld"
    OPEN_PAUSE = "open_pause"
    EMPTY = "empty"
    TOO_LONG = "too_long"
    BAD_TAG = "bad_tag"
    INDEX_LINE = "index_line"
    INCOMPLETE = "incomplete"
    DROPPED_GUESS = "dropped_guess"
    RAW_LOG = "raw_log"


@dataclass(slots=True)
class ImportReport:
    """The counts and problems of one import, as `import --json` shows them."""

    """Counts of what an import found, added and skipped."""

    format: str = ""
    found: Counter[str] = field(default_factory=Counter)
    """What the source holds, in its own terms."""
    messages: int = 0
    facts: Counter[str] = field(default_factory=Counter)
    """The new ones, by status."""
    erased: int = 0
    """Messages and claims that this store held, and the other had purged."""
    skipped: Counter[SkipReason] = field(default_factory=Counter)
    projects: list[str] = field(default_factory=list)
    unmatched_projects: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def as_json(self, dry_run: bool) -> ImportResult:
        return {
            "dry_run": dry_run,
            "format": self.format,
            "found": dict(self.found),
            "messages": self.messages,
            "facts": self.facts.total(),
            "facts_by_status": dict(self.facts),
            "erased": self.erased,
            "skipped": {why.value: count for why, count in self.skipped.items() if count},
            "projects": self.projects,
            "unmatched_projects": self.unmatched_projects,
            "problems": self.problems,
        }
