"""A dry run of parsing: shows what each line of a file gives, and stores nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from claude_memory.records.messages import Rewind, Title
from claude_memory.records.transcripts import Entry
from claude_memory.watchers.parser import all_skipped
from claude_memory.watchers.source import Source


@dataclass(frozen=True, slots=True)
class TraceStep:
    """What one line of a transcript gave, or why it was skipped."""

    line: int
    """From 1. In a database, the number of the part."""
    entries: list[Entry]
    """Not redacted."""
    rewinds: list[Rewind]
    titles: list[Title]
    skipped: str
    """Why the line gives nothing, or what was wrong with it though it gives something."""


def trace(source: Source, path: str) -> Iterator[TraceStep]:
    """Raises OSError or UserError, as reading does."""
    for number, (parser, (records, fault)) in enumerate(source.lines(path), 1):
        outcomes = [parser.try_feed(record) for record in records] or ["blank"]
        entries, rewinds, titles = parser.take()
        skipped = fault or all_skipped(*outcomes) or ""
        yield TraceStep(number, list(map(source.localise, entries)), rewinds, titles, skipped)
