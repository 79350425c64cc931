"""Captures new transcript lines before an agent is answered, without keeping it waiting."""

import os
from collections.abc import Awaitable, Callable

import anyio

from claude_memory.contracts.capture import INGEST
from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import perform
from claude_memory.store.connection import StoreError

TIMEOUT_SECONDS = 0.25
QUICK_SCAN_FILES = 300
"""With more, the service relies on its file events, and looks only at the active transcripts."""


async def catch_up(memory: Memory, transcript: str | None = None) -> None:
    """Read that transcript, or every source if it is not there or not yet known for one."""
    is_there = await in_folder(transcript, os.path.isfile, transcript) if transcript else False
    if is_there:
        try:
            await perform(memory, Caller(), INGEST, {"paths": [transcript]})
            return
        except UserError as error:
            if isinstance(error, StoreError):
                raise
    if transcript or not memory.capture or memory.capture.files_known < QUICK_SCAN_FILES:
        await perform(memory, Caller(), INGEST, {})
    else:
        for job in memory.capture.offer_recent():
            await job.done.wait()


async def catch_up_briefly(
    memory: Memory, transcript: str | None = None, then: Callable[[], Awaitable[None]] | None = None
) -> None:
    """In the service: wait a moment at most. The reading goes on behind, and `then` follows it."""
    done = anyio.Event()

    async def work() -> None:
        try:
            await catch_up(memory, transcript)
        finally:
            done.set()
        if then:
            await then()

    memory.in_background(work)
    with anyio.move_on_after(TIMEOUT_SECONDS):
        await done.wait()
