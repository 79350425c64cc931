"""The handlers of hook events, run in the service or, with none, in a child of `hook`."""

import logging
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial

import anyio
import orjson

from claude_memory.client.warn_once import forget_mention, is_first_mention
from claude_memory.contracts.maintenance import SWEEP
from claude_memory.delivery.catch_up import catch_up, catch_up_briefly
from claude_memory.delivery.hook_events import EventKind, HookEvent, parse_event
from claude_memory.delivery.session_start import brief_at_start
from claude_memory.delivery.when_facts import on_occasion
from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.log import Event, describe_bug, log
from claude_memory.records.text import storable
from claude_memory.service.context import Caller, Memory, open_memory
from claude_memory.service.dispatch import perform
from claude_memory.store.connection import StoreError
from claude_memory.store.lock import LockedError

SWEEP_SECONDS = 2

_FAULT = "memory"
_ONLY_READING = (EventKind.PROMPT, EventKind.TOOL)


async def handle_event(memory: Memory, body: bytes, agent: str | None) -> bytes:
    """In the service: what the hook is to print. Slow work goes on after it has been answered."""
    if (event := parse_event(body)) is None:
        return b""
    if event.kind not in _ONLY_READING:
        await catch_up_briefly(memory, _transcript_to_read(event), partial(_tidy_up, memory, event))
    return await _answer(memory, event, agent)


def answer_alone(body: bytes, agent: str | None, pipe: int) -> None:
    """With no service: do it all here, and write each answer to the pipe as a line."""

    def send(answer: bytes) -> None:
        with suppress(BrokenPipeError):  # The hook ran out of time. The work is still worth doing.
            os.write(pipe, answer + b"\n")

    if event := parse_event(body):
        try:
            anyio.run(_work_alone, event, agent, send)
        except UserError as error:
            if warning := _warning(event, str(error)):
                send(warning)


async def _work_alone(event: HookEvent, agent: str | None, send: Callable[[bytes], None]) -> None:
    async with open_memory() as memory:
        early = b""
        if event.kind is not EventKind.STOP:  # In case catching up takes too long.
            send(early := await _answer(memory, event, agent))
        if event.kind in _ONLY_READING:
            return
        with suppress(LockedError):  # Whoever holds the lock is doing this work.
            try:
                await catch_up(memory, _transcript_to_read(event))
            except StoreError:
                if early:
                    return
                raise
            if event.kind in (EventKind.START, EventKind.STOP):
                send(await _answer(memory, event, agent))
            await _tidy_up(memory, event)


def _transcript_to_read(event: HookEvent) -> str | None:
    """A new session needs what every other one said. Any other event flushes its own."""
    return None if event.kind is EventKind.START else event.transcript


async def _tidy_up(memory: Memory, event: HookEvent) -> None:
    if event.kind not in (EventKind.WINDING_UP, EventKind.IDLE):
        return
    from claude_memory.service.publish import refresh_snapshots
    from claude_memory.service.tasks.llm import queue_session

    if event.kind is EventKind.WINDING_UP and event.session_id:
        await queue_session(memory, event.session_id)
    if event.folder:
        await refresh_snapshots(memory, event.folder)
    everywhere = Caller(all_projects=True)
    await perform(memory, everywhere, SWEEP, {"budget_seconds": SWEEP_SECONDS})


async def _answer(memory: Memory, event: HookEvent, agent: str | None) -> bytes:
    try:
        context = await _context(memory, event, agent)
    except (StoreError, FolderAccessError) as error:
        return _warning(event, str(error))
    except UserError:  # The folder is gone, so there is no project to speak of.
        return b""
    except Exception as error:
        log(Event.OPERATION_FAILED, logging.ERROR, operation="hook", cause=describe_bug(error))
        return _warning(event, f"the hook met a bug: {describe_bug(error)}")
    if event.kind is EventKind.START:
        forget_mention(_FAULT)
    output = {"hookEventName": event.name, "additionalContext": context}
    return orjson.dumps({"hookSpecificOutput": output}) if context else b""


async def _context(memory: Memory, event: HookEvent, agent: str | None) -> str:
    if memory.is_session_paused(Caller(session_id=event.session_id)):
        return ""
    if event.kind is EventKind.START:
        return await brief_at_start(memory, event, agent)
    if not event.folder or not event.session_id:
        return ""
    answers = [await respond(memory, event) for respond in _responders(memory, event)]
    return "\n".join(filter(None, answers))


def _responders(
    memory: Memory, event: HookEvent
) -> Iterator[Callable[[Memory, HookEvent], Awaitable[str]]]:
    """What the settings ask for in the middle of a conversation."""
    wanted = memory.settings.hooks
    if wanted.when_facts and event.kind in _ONLY_READING:
        yield on_occasion
    if wanted.on_failure and event.command and event.output:
        from claude_memory.delivery.earlier_fixes import on_failure

        yield on_failure
    if wanted.on_prompt or wanted.on_file_read or wanted.extract_on_stop:
        from claude_memory.delivery import reminders

        if wanted.on_prompt and event.kind is EventKind.PROMPT:
            yield reminders.on_prompt
        if wanted.on_file_read and event.is_read:
            yield reminders.on_file_read
        if wanted.extract_on_stop and event.kind is EventKind.STOP:
            yield reminders.on_stop


def _warning(event: HookEvent, problem: str) -> bytes:
    if event.name == "SessionEnd" or not is_first_mention(_FAULT):
        return b""
    return orjson.dumps({"systemMessage": f"claude-memory: {storable(problem)}"})
