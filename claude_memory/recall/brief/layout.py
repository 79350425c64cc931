"""Fits the brief's candidate lines into a token budget."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from claude_memory.recall.brief.coverage import is_repeat, names_command
from claude_memory.records.text import count_tokens
from claude_memory.records.times import Millis
from claude_memory.store.fact_queries import BriefFact

OLD_MARK = " (*)"


class Line(NamedTuple):
    """One bullet of the brief."""

    text: str
    fact_ids: tuple[str, ...] = ()
    fact: BriefFact | None = None
    """The fact that gives it a rank. Conflicts, commands and sessions are not ranked."""
    old_since: Millis | None = None
    """When it was last said, if that is long ago."""
    command: str = ""
    """The command that it offers, which needs no line if a fact above names it."""

    def repeats(self, earlier: str) -> bool:
        if self.fact:
            return is_repeat(self.fact.text, earlier)
        return bool(self.command) and names_command(earlier, self.command)


class Section:
    """A heading and its candidate lines, which are drawn lazily as the budget allows."""

    def __init__(self, heading: str, share: float, lines: Iterable[Line]) -> None:
        self.heading = heading
        self.share = share
        """The fraction of the budget reserved for it, so that no section crowds out the rest."""
        self.shown: list[Line] = []
        self._waiting = iter(lines)
        self.next = next(self._waiting, None)

    def advance(self) -> None:
        self.next = next(self._waiting, None)

    def text(self, old_mark: str) -> str:
        lines = (f"- {line.text}{old_mark if line.old_since else ''}" for line in self.shown)
        return "\n".join([self.heading, *lines])


def fill(sections: Sequence[Section], budget: int) -> set[str]:
    """Choose each section's lines. Returns the ids of the facts that were skipped as repeats.

    Each section first gets its share, except for facts that seldom matter. The rest goes to the
    best fact of any section, again and again, and what is still left to the unranked lines.
    """
    page = _Page(budget)
    for section in sections:
        floor = page.remaining - int(budget * section.share)
        while section.next and not _is_minor(section.next) and page.take(section, floor):
            pass
    open_sections = list(sections)
    while open_sections := [section for section in open_sections if section.next]:
        best = min(open_sections, key=lambda section: _priority(section.next))
        if not page.take(best, 0):
            open_sections.remove(best)
    return page.repeats


def _is_minor(line: Line) -> bool:
    return line.fact is not None and line.fact.weight == 1


def _priority(line: Line | None) -> tuple[float, ...]:
    return line.fact.rank if line and line.fact else (math.inf,)


class _Page:
    """The tokens that remain, and the facts that have been stated so far."""

    def __init__(self, budget: int) -> None:
        self.remaining = budget
        self.repeats: set[str] = set()
        self._stated: list[str] = []

    def take(self, section: Section, floor: int) -> bool:
        """Show the section's next line, or skip a repeat. False if under `floor` would remain."""
        line = section.next
        assert line
        if any(map(line.repeats, self._stated)):
            self.repeats.update(line.fact_ids)
        else:
            heading = "" if section.shown else f"{section.heading}\n"
            cost = count_tokens(f"{heading}- {line.text}{OLD_MARK if line.old_since else ''}\n")
            if self.remaining - cost < floor:
                return False
            self.remaining -= cost
            section.shown.append(line)
            if line.fact:
                self._stated.append(line.fact.text)
        section.advance()
        return True
