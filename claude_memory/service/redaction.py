"""`rebuild --redact`, and the check by which `doctor` knows that it is needed.

The store is scanned a page at a time on a reading connection, so capture goes on meanwhile.
"""

import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from claude_memory import __version__
from claude_memory.corrections.stored_secrets import (
    CLAIMS,
    MESSAGES,
    TABLES,
    Key,
    RecordPage,
    RedactableTable,
)
from claude_memory.pipeline.redact.value_checks import REDACTED
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.records.text import one_line
from claude_memory.service.commit import commit, finish_erasure
from claude_memory.service.context import Memory
from claude_memory.store import messages, state
from claude_memory.store.database import Database

MAX_EXAMPLES = 10
MAX_EXAMPLE_CHARS = 60
WORDS_BEFORE_SECRET = 4
_CHECKED = "redaction checked"
"""A mark: the version whose rules find nothing before a `Position`, and that position."""


class Position(NamedTuple):
    """A place in the scan: an index into `TABLES`, and the key after which its next page starts."""

    table: int
    after: Key


class Example(NamedTuple):
    """A message that holds a secret, and the redacted words that lead up to it."""

    id: str
    text: str


@dataclass(slots=True)
class Redaction:
    """What a run changed, or would change."""

    counts: dict[str, int] = field(default_factory=lambda: {table.name: 0 for table in TABLES})
    examples: list[Example] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    missing_snapshots: list[str] = field(default_factory=list)


class Verdict(NamedTuple):
    """The outcome of a check. One that found nothing may have run out of time."""

    found: bool
    finished: bool


_START = Position(0, TABLES[0].start)


async def redact_store(
    memory: Memory, report: Callable[[int, int], None], *, dry_run: bool
) -> Redaction:
    database, result = memory.database, Redaction()
    old_claims: list[Claim] = []
    total = await database.read(messages.last_seq)
    async with memory.rewrite_lock:
        async for position, page in _pages(database, _START):
            table, changes = TABLES[position.table], page.changes
            if changes and not dry_run:
                changes = await commit(memory, _overwrite_page, table, position.after)
            result.counts[table.name] += len(changes)
            if table is CLAIMS:
                old_claims += [old for old, _ in changes]
            elif table is MESSAGES:
                room = MAX_EXAMPLES - len(result.examples)
                result.examples += [_example(old, new) for old, new in changes[:room]]
                report(int(position.after), total)
    if dry_run:
        return result
    result.problems, result.missing_snapshots = await finish_erasure(memory, old_claims)
    return result


async def check_redaction(memory: Memory, budget_seconds: float) -> Verdict:
    """Look for one secret, from where the service's last check stopped.

    Only the service notes its place, since a command that reads takes no lock.
    """
    deadline, database = time.monotonic() + budget_seconds, memory.database
    version, *noted = await database.read(state.get, _CHECKED, [None])
    start = reached = Position(*noted) if version == __version__ else _START
    verdict = Verdict(found=False, finished=True)
    async for position, page in _pages(database, start):
        reached = position
        if page.changes:
            verdict = Verdict(found=True, finished=True)
            break
        if page.last is not None and time.monotonic() >= deadline:
            reached = position._replace(after=page.last)
            verdict = Verdict(found=False, finished=False)
            break
    if memory.in_service and reached != start:
        await database.write(state.put, _CHECKED, [__version__, *reached])
    return verdict


async def _pages(
    database: Database, start: Position
) -> AsyncIterator[tuple[Position, RecordPage[Any]]]:
    """Each page with the position that it starts at. A table's last page is empty."""
    for number, table in enumerate(TABLES[start.table :], start.table):
        after: Key | None = start.after if number == start.table else table.start
        while after is not None:
            page = await database.read(table.scan, after)
            yield Position(number, after), page
            after = page.last


def _overwrite_page(
    work: UnitOfWork, table: RedactableTable[Any], after: Key
) -> list[tuple[Any, Any]]:
    """It is scanned again, since capture or a purge may have changed it."""
    if changes := table.scan(work.db, after).changes:
        table.overwrite(work, changes)
        work.mark_erased()
    return changes


def _example(old: Message, new: Message) -> Example:
    """Little is shown, since the secret may be repeated nearby with no name to tell it."""
    pairs = enumerate(zip(old.text, new.text, strict=False))
    end = next((at for at, (was, is_now) in pairs if was != is_now), len(new.text))
    before = new.text[:end].rpartition("\n")[2]
    secret = old.text[end:][:4].lower()
    words = before.split(" ")[-WORDS_BEFORE_SECRET:]
    shown = " ".join("…" if secret in word.lower() else word for word in words)
    return Example(new.id, one_line(shown[-MAX_EXAMPLE_CHARS:] + REDACTED))
