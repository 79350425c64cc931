"""Learns from what is not a transcript: agents' notes and projects' manifests."""

import anyio

from claude_memory.service.context import Memory
from claude_memory.service.manifests import follow_manifests
from claude_memory.service.tasks.notes import follow_notes

MIN_INTERVAL_SECONDS = 5
MAX_INTERVAL_SECONDS = 60


async def read_changed_files(memory: Memory) -> list[str]:
    """Returns the problems."""
    async with memory.followed.reading:
        problems = await follow_notes(memory)
        await follow_manifests(memory)
    return problems


async def follow_files(memory: Memory) -> None:
    """These files mostly change while an agent works, so a write to the store wakes this too."""
    while True:
        changed = memory.database.changed
        memory.problems.replace("agents' notes", await read_changed_files(memory))
        await anyio.sleep(MIN_INTERVAL_SECONDS)
        with anyio.move_on_after(MAX_INTERVAL_SECONDS):
            await changed.wait()
