"""The operation that composes the brief for the caller's project."""

from contextlib import suppress

from claude_memory.agents import canonical_name
from claude_memory.contracts.brief import BRIEF, BriefResult
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.files.git import branch_at
from claude_memory.instructions.loaded import instruction_texts
from claude_memory.recall.brief.compose import MAX_CHARS, Brief, BriefRequest, compose
from claude_memory.records.projects import View
from claude_memory.records.times import now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store.connection import Db
from claude_memory.store.notes import noted_by


@implements(BRIEF)
async def context(memory: Memory, caller: Caller, *, agent: str | None = None) -> BriefResult:
    brief = await brief_for(memory, caller, agent=agent)
    return {
        "text": brief.text,
        "tokens": brief.tokens,
        "fact_ids": list(brief.fact_ids),
        "left_out": brief.left_out,
    }


async def brief_for(
    memory: Memory,
    caller: Caller,
    *,
    max_chars: int = MAX_CHARS,
    session_id: str | None = None,
    agent: str | None = None,
) -> Brief:
    """`session_id` is the conversation that is starting, and `agent` the client that holds it."""
    view = View((await memory.view(caller)).project)
    folder, tokens = caller.folder, memory.settings.brief.tokens
    branch, instructions = None, list[str]()
    if folder:
        with suppress(FolderAccessError):  # `status` reports it. The facts are still worth giving.
            branch, instructions = await memory.locator.read(folder, _surroundings, folder, agent)

    def query(db: Db) -> Brief:
        request = BriefRequest(
            view=view,
            now=now(),
            max_tokens=tokens,
            max_chars=max_chars,
            branch=branch,
            session_id=session_id,
            instructions=instructions,
            own_notes=noted_by(db, view, canonical_name(agent)) if agent else frozenset(),
        )
        return compose(db, request)

    return await memory.database.read(query)


def _surroundings(folder: str, agent: str | None) -> tuple[str | None, list[str]]:
    return branch_at(folder), instruction_texts(folder, agent)
