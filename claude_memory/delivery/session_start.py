"""Sends the brief by the agent's one channel: its SessionStart hook, or the MCP instructions."""

import os
import re

from claude_memory.agents import name_of_client
from claude_memory.delivery.catch_up import catch_up_briefly
from claude_memory.delivery.channels import Channel, channel_of
from claude_memory.delivery.conversation import note_brief
from claude_memory.delivery.hook_events import HookEvent
from claude_memory.delivery.resume import changes_since_brief, recalled_in
from claude_memory.delivery.unread_notice import NOTICE, unread_notice
from claude_memory.errors import UserError
from claude_memory.recall.brief.compose import Brief
from claude_memory.recall.brief.layout import OLD_MARK
from claude_memory.records.times import now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.operations.brief import brief_for
from claude_memory.store import session_pauses

INSTRUCTIONS_CHARS = 4096
"""What Claude Code keeps. No other client that we know keeps less."""
FIRST_LINE_CHARS = 250
"""What Codex keeps until it looks a tool up."""
POINTER = "Project memory: call memory_recall before asking about or redoing past work."
PAUSED = "The user has paused the memory for this session. Use its tools only when asked to."
PAUSE_NEEDS_HOOKS = (
    "Tell the user at once: CLAUDE_MEMORY_PAUSE is set, but without hooks this session is still "
    "captured. `claude-memory pause` stops that."
)

_EMPTY_SECTION = re.compile(r"^(?!- ).*:\n(?!- )", re.MULTILINE)


async def instructions_for(
    memory: Memory, caller: Caller, agent: str | None, *, is_probe: bool = False
) -> str:
    """The MCP server's `instructions`. `agent` is our name for the client, or its own.

    No model reads what a probe is sent, so a probe does not use up the unread notice.
    """
    agent = name_of_client(agent) if agent else None
    channel = await _channel(memory, agent, caller.folder)
    if memory.is_session_paused(caller):
        if caller.session_id:
            session_pauses.start(memory.settings.data, caller.session_id, now())
        return PAUSED if caller.session_id or channel == "hook" else PAUSE_NEEDS_HOOKS
    if channel == "hook":
        return POINTER
    try:
        if memory.in_service:
            await catch_up_briefly(memory)
        brief = await _for_instructions(memory, caller, agent)
    except UserError:  # The handshake must succeed. Each tool call will name the fault.
        return POINTER
    if caller.folder and agent == "codex":
        memory.in_background(_refresh, memory, caller.folder)
    if agent == "codex":
        return _with_first_line(brief)
    text = brief.text or POINTER
    has_room = len(text) + len(NOTICE) < INSTRUCTIONS_CHARS
    return text + await unread_notice(memory, caller) if has_room and not is_probe else text


async def brief_at_start(memory: Memory, event: HookEvent, agent: str | None) -> str:
    """The brief for a SessionStart hook. `agent` is the one on the hook's command line, if any."""
    agent = name_of_client(agent) if agent else None
    if await _channel(memory, agent, event.folder) not in ("hook", None):
        return ""
    caller = Caller(folder=event.folder, is_agent=True)
    session_id = event.session_id or None
    brief = await brief_for(memory, caller, session_id=session_id, agent=agent or event.agent)
    if session_id:
        await note_brief(memory, event, brief)
    resumed = event.transcript if (event.agent, event.source) == ("claude_code", "resume") else None
    if resumed and (recalled := await memory.locator.read_or(b"", resumed, recalled_in, resumed)):
        return await memory.database.read(changes_since_brief, brief.fact_ids, recalled)
    return (brief.text + await unread_notice(memory, caller)).lstrip()


async def preview_brief(
    memory: Memory, caller: Caller, agent: str
) -> tuple[Brief, str, Channel | None]:
    """The brief that an agent would get now, the text of it that arrives, and by which channel."""
    channel = await _channel(memory, agent, caller.folder)
    if channel == "hook":
        brief = await brief_for(memory, caller, agent=agent)
        return brief, brief.text, channel
    brief = await _for_instructions(memory, caller, agent)
    return brief, _with_first_line(brief) if agent == "codex" else brief.text, channel


async def _for_instructions(memory: Memory, caller: Caller, agent: str | None) -> Brief:
    room = INSTRUCTIONS_CHARS - FIRST_LINE_CHARS * (agent == "codex")
    return await brief_for(memory, caller, max_chars=room, agent=agent)


async def _channel(memory: Memory, agent: str | None, folder: str | None) -> Channel | None:
    real = folder and await memory.locator.read_or(folder, folder, os.path.realpath, folder)
    return channel_of(memory.settings.data, agent, real)


async def _refresh(memory: Memory, folder: str) -> None:
    """Codex without a hook depends on its snapshot, and no other event refreshes that."""
    from claude_memory.service.publish import refresh_snapshots

    await refresh_snapshots(memory, folder)


def _with_first_line(brief: Brief) -> str:
    """Move the foremost facts that fit up into a first line."""
    lines, first = brief.text.split("\n"), POINTER
    for fact in brief.foremost:
        longer = f"{first}{' Known:' * (first == POINTER)} {fact}"
        if len(longer) <= FIRST_LINE_CHARS:
            first = longer
            lines = [line for line in lines if line.removesuffix(OLD_MARK) != f"- {fact}"]
    return _EMPTY_SECTION.sub("", "\n".join([first, *lines])).strip()
