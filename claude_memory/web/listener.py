"""Serves the ports that are asked for. Until one is, nothing of the web server is imported."""

import importlib
import math
from collections.abc import Callable
from pathlib import Path

import anyio

from claude_memory.errors import UserError
from claude_memory.log import Event, log
from claude_memory.records.times import until_tick
from claude_memory.service.context import Memory
from claude_memory.service.ports import VISITORS, Port, Ports

CHECK_SECONDS = 1
SETTINGS = "http"
"""Names both the hold that `[http]` has on a port, and the problem if it cannot have it."""


async def serve_requested_ports(memory: Memory) -> None:
    ports = memory.ports
    served: list[Port] = []
    if not memory.lifetime.on_demand:  # It would end while the page still counted on it.
        _reporting(memory, ports.keep_promises)
    async with anyio.create_task_group() as tasks:
        while True:
            _follow_settings(memory, ports)
            ports.drop_lapsed()
            _reporting(memory, ports.save_promises)
            for port in ports.open:
                if port not in served:
                    tasks.start_soon(_serve, memory, ports, port)
            served = list(ports.open)
            with anyio.move_on_after(until_tick(CHECK_SECONDS)):
                await ports.changed.wait()


def _reporting(memory: Memory, step: Callable[[Path], None]) -> None:
    """A failure shows in `status` until a port is open for visitors again."""
    try:
        if any(VISITORS in port.holds for port in memory.ports.open):
            memory.problems.clear(VISITORS)
        step(memory.settings.data)
    except UserError as error:
        memory.problems.report(VISITORS, f"the web page's port was not kept: {error}")


def _follow_settings(memory: Memory, ports: Ports) -> None:
    settings = memory.settings
    for port in ports.open:
        port.holds.pop(SETTINGS, None)
    try:
        if settings.http.enabled:
            ports.hold(settings.data, settings.http.port, SETTINGS, math.inf)
    except UserError as error:
        memory.problems.report(SETTINGS, str(error))
    else:
        memory.problems.clear(SETTINGS)


async def _serve(memory: Memory, ports: Ports, port: Port) -> None:
    try:
        # The socket may be importing the SDK just now, and two threads inside it would clash.
        await anyio.to_thread.run_sync(importlib.import_module, "claude_memory.mcp.server")
        from claude_memory.web.app import serve_port

        log(Event.HTTP_LISTENING, port=port.number)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(serve_port, memory, port)
            await port.unwanted.wait()
            tasks.cancel_scope.cancel()
    finally:
        if port in ports.open:
            ports.open.remove(port)
        port.socket.close()
        port.closed.set()
