"""The notice, given once, that much of the history has not been read by any model."""

from claude_memory.client.warn_once import is_first_mention, was_mentioned
from claude_memory.recall.brief.envelope import wrap
from claude_memory.service.context import Caller, Memory
from claude_memory.store import stats

MIN_UNREAD_TURNS = 50
NOTICE = wrap(
    "Tell the user this once, in a sentence: the memory has not learned from most of this "
    "project's past conversations. If they ask, you can do that with memory_learn."
)


async def unread_notice(memory: Memory, caller: Caller) -> str:
    """The text to put after the brief, or nothing. A back end reads the history by itself."""
    if memory.settings.model.backend != "off" or was_mentioned("unread"):
        return ""
    project = (await memory.view(caller)).project
    if project is None:
        return ""
    is_much = await memory.database.read(stats.has_unread, project.id, MIN_UNREAD_TURNS)
    return f"\n{NOTICE}" if is_much and is_first_mention("unread") else ""
