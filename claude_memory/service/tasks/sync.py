"""The background task that exchanges records with the sync remote."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from functools import partial

import anyio

from claude_memory.errors import UserError
from claude_memory.service.context import Memory
from claude_memory.service.exchange import connected, note_failure
from claude_memory.sync.remotes import is_postgres
from claude_memory.sync.setup_file import Setup, load_setup

FOLDER_POLL_SECONDS = 2
POSTGRES_POLL_SECONDS = 10
RETRY_SECONDS = 3

Wait = Callable[[], Awaitable[None]]


async def sync_while_set_up(memory: Memory) -> None:
    while setup := load_setup(memory.settings):
        try:
            await _keep_exchanging(memory, setup)
        except UserError as error:
            await note_failure(memory, setup, error)
            await anyio.sleep(RETRY_SECONDS)


async def _keep_exchanging(memory: Memory, setup: Setup) -> None:
    async with connected(memory, setup) as exchange, _remote_changes(setup) as remote_changed:
        while load_setup(memory.settings) == setup:
            changed = memory.database.changed
            await exchange.run()
            await _first_of(changed.wait, remote_changed)


@asynccontextmanager
async def _remote_changes(setup: Setup) -> AsyncIterator[Wait]:
    """Gives a function that returns when the remote may have something new."""
    if not is_postgres(setup.address):
        yield partial(anyio.sleep, FOLDER_POLL_SECONDS)
        return
    from claude_memory.store import postgres, postgres_segments

    async def notified() -> None:
        with anyio.move_on_after(POSTGRES_POLL_SECONDS):
            await anyio.wait_readable(listener.fileno())
            postgres.take_notifications(listener)

    listener = await anyio.to_thread.run_sync(postgres.connect, setup.address, setup.password)
    with closing(listener):
        await anyio.to_thread.run_sync(postgres_segments.listen, listener)
        yield notified


async def _first_of(*waits: Wait) -> None:
    async def end_after(wait: Wait) -> None:
        await wait()
        tasks.cancel_scope.cancel()

    try:
        async with anyio.create_task_group() as tasks:
            for wait in waits:
                tasks.start_soon(end_after, wait)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
