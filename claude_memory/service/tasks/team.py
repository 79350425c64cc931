"""The background task that exchanges facts with a team."""

import anyio

from claude_memory.errors import UserError
from claude_memory.records.times import until_tick
from claude_memory.service.context import Memory
from claude_memory.service.team_exchange import Inputs, exchange, local_inputs, note_failure
from claude_memory.team.membership import load_membership
from claude_memory.team.server import TeamServer, connected

GAP_SECONDS = 0.25
"""Between exchanges, so that a burst of changes makes few."""
SETTINGS_SECONDS = 2
MAX_RETRY_SECONDS = 10


async def exchange_while_a_member(memory: Memory) -> None:
    pause = GAP_SECONDS
    while membership := load_membership(memory.settings):
        try:
            async with connected(membership.url, membership.password) as server:
                last = None
                while last := await exchange(memory, membership, server, last):
                    await anyio.sleep(pause := GAP_SECONDS)
                    await _either_side_changed(memory, server, last)
        except UserError as error:
            await note_failure(memory, membership, error)
            await anyio.sleep(pause := min(2 * pause, MAX_RETRY_SECONDS))


async def _either_side_changed(memory: Memory, server: TeamServer, last: Inputs) -> None:
    async def end_on_local_change() -> None:
        while True:
            stored, settings = memory.database.changed, memory.settings
            if await memory.database.read(local_inputs, settings) != last.local:
                return tasks.cancel_scope.cancel()
            while not stored.is_set() and memory.settings is settings:
                with anyio.move_on_after(until_tick(SETTINGS_SECONDS)):
                    await stored.wait()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(end_on_local_change)
        await server.changed()
        tasks.cancel_scope.cancel()
