"""Delivers a fact with `when` on the occasion that it names: a file, a command or an error."""

import os

from claude_memory.delivery.conversation import LINE_CHARS, Conversation, remind, section
from claude_memory.delivery.hook_events import HookEvent
from claude_memory.delivery.triggers import Occasion, paths_in_checkout
from claude_memory.files.disk import checkout_of
from claude_memory.records.facts import Fact, fact_line
from claude_memory.records.text import one_line
from claude_memory.service.context import Caller, Memory
from claude_memory.store import fact_queries


async def on_occasion(memory: Memory, event: HookEvent) -> str:
    """The facts whose `when` the event matches. A prompt counts as output: errors get pasted."""
    view = await memory.view(Caller(folder=event.folder))
    candidates = await memory.database.read(fact_queries.active_with_when, view)
    paths: tuple[str, ...] = ()
    if event.folder and event.files and any(fact.statement.when.paths for fact in candidates):
        root = view.project.root if view.project else event.folder
        paths = await memory.locator.read(event.folder, _paths, event.files, event.folder, root)
    occasion = Occasion(paths, event.command, event.output or event.prompt)
    matching = [fact for fact in candidates if occasion.matches(fact.statement.when)]

    def lines(conversation: Conversation) -> list[str]:
        return section("Remembered for this:", map(_line, conversation.unheard(matching)))

    return await remind(memory, event, lines) if matching else ""


def _paths(files: tuple[str, ...], folder: str, root: str) -> tuple[str, ...]:
    return paths_in_checkout(files, checkout_of(os.path.realpath(folder)) or os.path.realpath(root))


def _line(fact: Fact) -> str:
    said = fact.statement
    reason = f" Why: {one_line(said.reason, LINE_CHARS)}" if said.reason else ""
    return fact_line(fact, 2 * LINE_CHARS) + reason
