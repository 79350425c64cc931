"""The background task that exchanges facts with a team."""

import anyio

from claude_memory.errors import UserError
from claude_memory.records.times import until_tick
from claude_memory.service.context import Memory
from claude_memory.service.team_exchange import exchange, note_failure
from claude_memory.settings import Settings
from claude_memory.team.membership import load_membership
from claude_memory.team.server import TeamServer, connected

GAP_SECONDS = 0.25
"""Between exchanges, since the store changes with every captured line."""
SETTINGS_SECONDS = 2
MAX_RETRY_SECONDS = 10


async def exchange_while_a_member(memory: Memory) -> None:
    pause = GAP_SECONDS
    while membership := load_membership(memory.settings):
        try:
            async with connected(membership.url, membership.password) as server:
                refresh = True
                while load_membership(settings := memory.settings) == membership:
                    changed = memory.database.changed
                    await exchange(memory, membership, server, refresh=refresh)
                    await anyio.sleep(pause := GAP_SECONDS)
                    refresh = await _next_change(memory, server, changed, settings)
        except UserError as error:
            await note_failure(memory, membership, error)
            await anyio.sleep(pause := min(2 * pause, MAX_RETRY_SECONDS))


async def _next_change(
    memory: Memory, server: TeamServer, stored: anyio.Event, settings: Settings
) -> bool:
    """Wait for a change in the store, the settings or the server. False if it is the store's."""

    async def end_on_local_change() -> None:
        while not stored.is_set() and memory.settings is settings:
            with anyio.move_on_after(until_tick(SETTINGS_SECONDS)):
                await stored.wait()
        tasks.cancel_scope.cancel()

    is_remote = False
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(end_on_local_change)
        await server.changed()
        is_remote = True
        tasks.cancel_scope.cancel()
    return is_remote or memory.settings is not settings
