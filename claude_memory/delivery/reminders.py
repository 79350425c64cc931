"""Reminders: the optional lines that hooks add during a conversation. Each is given once."""

import os
import re
from collections.abc import Iterator

from claude_memory.delivery.conversation import LINE_CHARS, MAX_LINES, Conversation, remind, section
from claude_memory.delivery.earlier_fixes import fix_lines
from claude_memory.delivery.hook_events import HookEvent
from claude_memory.files.disk import checkout_of
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.pipeline.distill.local import distill_turn
from claude_memory.pipeline.llm.signals import looks_like_correction
from claude_memory.recall import fact_search, fixes, tool_history
from claude_memory.recall.brief.coverage import keywords_of
from claude_memory.recall.search.query import parse
from claude_memory.records.facts import Fact, Status, fact_line
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.messages import Message
from claude_memory.records.text import one_line
from claude_memory.records.times import describe_age, now
from claude_memory.service.context import Memory
from claude_memory.store import fact_queries, facts, messages, sessions
from claude_memory.watchers.injected import own_words

MAX_CHANGES = 8
CANDIDATES = 10
PROMPT_CHARS = 1000
PASTED_CHARS = 20_000
EXTRACTION_REQUEST = (
    "The user's last message may correct you, or state something lasting. If it will matter in "
    "later sessions, call memory_store_extraction once, with one sentence that stands alone and "
    "the user's exact words as its quote. Then stop without further comment."
)


async def on_prompt(memory: Memory, event: HookEvent) -> str:
    """The facts that changed since the brief, those on the prompt, and a pasted error's fix."""
    prompt = own_words([event.prompt]).text[:PROMPT_CHARS]

    def lines(conversation: Conversation) -> list[str]:
        changes = section(
            "Changed since this conversation began:", _changes(conversation), MAX_CHANGES
        )
        related = section("From earlier conversations:", _related(conversation, prompt))
        quoted = fixes.failures_quoted(
            conversation.db, conversation.view, event.prompt[:PASTED_CHARS]
        )
        return changes + related + fix_lines(conversation, event.prompt, quoted)

    return await remind(memory, event, lines) if prompt else ""


async def on_file_read(memory: Memory, event: HookEvent) -> str:
    """The facts that name the file, and why earlier conversations changed it."""
    if not event.files or not event.folder:
        return ""
    file, top = await memory.locator.read(
        event.folder, _file_and_checkout, event.files[0], event.folder
    )

    def lines(conversation: Conversation) -> list[str]:
        if not conversation.view.project:
            return []
        path = os.path.relpath(file, top or conversation.view.project.root)
        if path.startswith("../"):
            return []
        rules = section(
            f"Known about {path}:", map(_text, conversation.unheard(_naming(conversation, path)))
        )
        return rules + section(f"Earlier changes to {path}:", _history(conversation, path))

    return await remind(memory, event, lines)


async def on_stop(memory: Memory, event: HookEvent) -> str:
    """Ask Claude to store what a promising turn said. Each turn is asked about once at most."""

    def lines(conversation: Conversation) -> list[str]:
        turn = sessions.last_prompt(conversation.db, event.session_id)
        if not turn or not turn.typed or turn.id in conversation.seen.shown:
            return []
        reply = messages.reply_before(conversation.db, event.session_id, turn.at - 1)
        words = turn.own_words()
        is_correction = reply is not None and looks_like_correction(words)
        if not is_correction and not distill_turn(words, reply.text if reply else ""):
            return []
        conversation.seen.shown.add(turn.id)
        return [EXTRACTION_REQUEST]

    may_ask = event.agent == "claude_code" and not event.continued
    return await remind(memory, event, lines) if may_ask else ""


def _file_and_checkout(file: str, folder: str) -> tuple[str, str | None]:
    return os.path.realpath(file), checkout_of(os.path.realpath(folder))


def _changes(conversation: Conversation) -> Iterator[str]:
    active = fact_queries.active_ids(conversation.db, conversation.view)
    before = active if conversation.seen.active is None else conversation.seen.active
    conversation.seen.active = active
    ended = facts.by_ids(conversation.db, before - active)
    begun = sorted(facts.by_ids(conversation.db, active - before), key=lambda fact: -fact.last_said)
    for fact in conversation.unheard(begun):
        old = next((old for old in ended if old.superseded_by == fact.id), None)
        yield _text(fact) + (f" (It replaces: {_text(old)})" if old else "")
    for fact in ended:
        if fact.id in conversation.seen.shown and fact.superseded_by not in active:
            conversation.seen.shown.remove(fact.id)
            yield f"No longer holds: {_text(fact)}"


def _related(conversation: Conversation, prompt: str) -> Iterator[str]:
    """Search ranks whatever matches at all. Only much shared wording is worth an interruption."""
    db, view, asked = conversation.db, conversation.view, _telling(prompt)
    if not asked:
        return
    query = parse(" ".join([*(entity.name for entity in mentioned(prompt)), prompt]), now())
    found = fact_search.load(db, view, fact_search.answering(db, view, query)[:CANDIDATES])
    strong = [f for f in found if f.status is Status.ACTIVE and _bears_on(f, asked)]
    yield from map(_text, conversation.unheard(strong))


def _bears_on(fact: Fact, asked: frozenset[str]) -> bool:
    """The prompt has all of its value's words, or two and at least half of either's."""
    value, words = _telling(fact.statement.object), _telling(fact.statement.text)
    shared = len(words & asked)
    return bool(value and value <= asked) or shared >= max(2, min(len(words), len(asked)) / 2)


def _naming(conversation: Conversation, path: str) -> Iterator[Fact]:
    """Facts that give the file's path, or an end of it that is at least a name with a suffix."""
    for fact in fact_queries.active_with(
        conversation.db, conversation.view, os.path.basename(path)
    ):
        names = (word.rstrip(".") for word in re.findall(r"[\w./-]+", fact.statement.text))
        if any(f"/{path}".endswith(f"/{n.removeprefix('./')}") and not n.isalpha() for n in names):
            yield fact


def _history(conversation: Conversation, path: str) -> Iterator[str]:
    latest = tool_history.edits_of(conversation.db, conversation.view, path)[:MAX_LINES]
    edits = sorted(messages.by_ids(conversation.db, latest), key=lambda edit: -edit.at)
    for edit in conversation.unseen(edits):
        request, answer = tool_history.talk_around(conversation.db, edit)
        commits = tool_history.commits_covering(conversation.db, edit)
        parts = (("asked", request), ("then", commits[-1] if commits else answer))
        told = [f"{label} “{one_line(m.text, LINE_CHARS // 2)}”" for label, m in parts if m]
        if told:
            yield f"{_origin(edit)}: {', '.join(told)}"


def _text(fact: Fact) -> str:
    return fact_line(fact, LINE_CHARS)


def _origin(message: Message) -> str:
    return f"{describe_age(message.at, now())} ({message.id[:SHORT_ID]})"


def _telling(text: str) -> frozenset[str]:
    names = " ".join(entity.name for entity in mentioned(text))
    return frozenset(word for word in keywords_of(f"{text} {names}") if len(word) > 1)
