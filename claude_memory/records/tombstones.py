"""Tombstones and pauses: the records that keep erased or unwanted talk from being stored."""

from dataclasses import dataclass
from enum import StrEnum

from claude_memory.records.times import Millis


class TombstoneKind(StrEnum):
    """What a tombstone stands for. The values are stored."""

    MESSAGE = "message"
    CLAIM = "claim"
    SESSION = "session"
    PROJECT = "project"
    TITLE = "title"
    AGED = "aged"
    """A message that retention or a pause left out. Unlike a purge, that spreads to no copy."""


@dataclass(frozen=True, slots=True)
class Tombstone:
    """A text-free record of something erased, which keeps it from being stored again.

    For a session or a project, it covers what was said up to `at`.
    """

    kind: TombstoneKind
    id: str
    at: Millis


@dataclass(frozen=True, slots=True)
class Pause:
    """A period in which nothing is captured. With no `end`, it is still going on."""

    start: Millis
    end: Millis | None = None

    def covers(self, at: Millis) -> bool:
        return self.overlaps(at, at)

    def overlaps(self, earliest: Millis, latest: Millis) -> bool:
        return self.start <= latest and (self.end is None or earliest < self.end)
