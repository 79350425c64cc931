"""A conversation that is under way: what it has been told, so that nothing is added twice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import anyio

from claude_memory.delivery.hook_events import HookEvent
from claude_memory.delivery.seen_state import SeenState, load_seen_state, save_seen_state
from claude_memory.instructions.loaded import instruction_texts
from claude_memory.recall.brief.compose import Brief
from claude_memory.recall.brief.coverage import InstructionCoverage
from claude_memory.recall.brief.envelope import wrap
from claude_memory.records.facts import Fact
from claude_memory.records.messages import Message
from claude_memory.records.projects import View
from claude_memory.service.context import Caller, Memory
from claude_memory.store import claims, fact_queries
from claude_memory.store.connection import Db

MAX_LINES = 3
LINE_CHARS = 300


@dataclass(frozen=True, slots=True)
class Conversation:
    """A hook event's conversation, with what it has been shown and the files that it loads."""

    db: Db
    view: View
    event: HookEvent
    seen: SeenState
    instructions: list[str]

    def unheard(self, found: Iterable[Fact]) -> Iterator[Fact]:
        """The facts that are new to the conversation: not shown, not said in it, and not loaded."""
        known = InstructionCoverage(self.instructions)
        own = {claim.id for claim in claims.of_sessions(self.db, [self.event.session_id])}
        for fact in found:
            is_new = fact.id not in self.seen.shown and own.isdisjoint(fact.claim_ids)
            if is_new and not known.says(fact.statement.text):
                self.seen.shown.add(fact.id)
                yield fact

    def unseen(self, found: Iterable[Message]) -> Iterator[Message]:
        for message in found:
            is_new = message.id not in self.seen.shown and not message.rewound
            if is_new and message.session_id != self.event.session_id:
                self.seen.shown.add(message.id)
                yield message


async def note_brief(memory: Memory, event: HookEvent, brief: Brief) -> None:
    """Start the record of what a conversation was shown. A resumed one keeps what it had."""
    data, seen = memory.settings.data, SeenState(shown=set(brief.fact_ids))
    if memory.settings.hooks.on_prompt:
        view = await memory.view(Caller(folder=event.folder))
        seen.active = await memory.database.read(fact_queries.active_ids, view)

    def save() -> None:
        before = load_seen_state(data, event.listener)
        if event.source == "resume":
            seen.shown |= before.shown
        if seen != before:
            save_seen_state(data, event.listener, seen)

    async with memory.seen_state_lock:
        await anyio.to_thread.run_sync(save)


async def remind(
    memory: Memory, event: HookEvent, compose: Callable[[Conversation], list[str]]
) -> str:
    """Wrap the lines that `compose` returns, and record what it marked as shown."""
    view, data = await memory.view(Caller(folder=event.folder)), memory.settings.data
    folder = event.folder or "/"
    loaded: list[str] = await memory.locator.read_or(
        [], folder, instruction_texts, folder, event.agent
    )

    def query(db: Db) -> list[str]:
        seen = load_seen_state(data, event.listener)
        before = SeenState(seen.active, set(seen.shown))
        lines = compose(Conversation(db, view, event, seen, loaded))
        if seen != before:
            save_seen_state(data, event.listener, seen)
        return lines

    async with memory.seen_state_lock:
        lines = await memory.database.read(query)
    return wrap("\n".join(lines)) if lines else ""


def section(heading: str, lines: Iterable[str], most: int = MAX_LINES) -> list[str]:
    bullets = [f"- {line}" for line in islice(lines, most)]
    return [heading, *bullets] if bullets else []
