"""Searching the talk, and recalling facts along with it."""

from dataclasses import replace
from typing import Literal

from claude_memory.agents import canonical_name
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.recall import results as results
from claude_memory.recall import tool_history
from claude_memory.recall.history import require_session
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import Query, parse
from claude_memory.records.projects import View
from claude_memory.records.text import Json
from claude_memory.records.times import DAY, Millis, now, parse_time
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import operation
from claude_memory.service.tasks.embeddings import embed_query
from claude_memory.store.candidates import Filters
from claude_memory.store.connection import Db


@operation
async def search(
    memory: Memory,
    caller: Caller,
    *,
    query: str,
    limit: int = 10,
    offset: int = 0,
    role: Literal["user", "assistant", "tool"] | None = None,
    agent: str | None = None,
    branch: str | None = None,
    file: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Json:
    view, current = await memory.view(caller), now()
    asked = await _understood(memory, query)

    def read(db: Db) -> Json:
        filters = Filters(
            role=role,
            agent=canonical_name(agent) if agent else None,
            branch=branch or None,
            sessions=_sessions(db, view, session, file),
            since=parse_time(since, current) if since else None,
            until=_end_of(until, current) if until else None,
        )
        return results.search(Presenter(db, view, caller.is_agent), asked, filters, limit, offset)

    return await memory.database.read(read)


@operation
async def recall(memory: Memory, caller: Caller, *, query: str, limit: int = 10) -> Json:
    view, asked = await memory.view(caller), await _understood(memory, query)

    def read(db: Db) -> Json:
        # Facts hold canonical names: "k8s" is asked, and "Kubernetes" is stored.
        names = " ".join(entity.name for entity in mentioned(asked.text))
        for_facts = parse(f"{names} {asked.text}", now())
        return results.recall(Presenter(db, view, caller.is_agent), asked, for_facts, limit)

    return await memory.database.read(read)


async def _understood(memory: Memory, text: str) -> Query:
    query = parse(text, now())
    if query.required or not query.terms:
        return query
    return replace(query, meaning=await embed_query(memory, query.text))


def _sessions(db: Db, view: View, session: str | None, file: str | None) -> list[str] | None:
    named = [require_session(db, session)] if session else None
    if not file:
        return named
    return [
        id for id in tool_history.sessions_touching(db, view, file) if named is None or id in named
    ]


def _end_of(until: str, current: Millis) -> Millis:
    """A day that is named with no time is taken in whole."""
    at = parse_time(until, current)
    return at + DAY if at % DAY == 0 and ":" not in until else at + 1
