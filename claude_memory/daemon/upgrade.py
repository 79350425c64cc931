"""Restarts the service when another release is installed over it.

It loads many modules on first use, and those of two releases do not work together.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn

import anyio

import claude_memory
from claude_memory.client.on_demand import COMMAND
from claude_memory.errors import UserError
from claude_memory.records.times import until_tick
from claude_memory.service.lifetime import Lifetime

CHECK_SECONDS = 2


def _installed_at() -> int | None:
    try:
        return Path(claude_memory.__file__).stat().st_mtime_ns
    except FileNotFoundError:
        return None


_LOADED = _installed_at()


def is_replaced() -> bool:
    return _installed_at() not in (_LOADED, None)


async def end_when_replaced(lifetime: Lifetime) -> None:
    """Fails while the new release does not load, as when its installer is still at work."""
    while not is_replaced():
        await anyio.sleep(until_tick(CHECK_SECONDS))
    await anyio.sleep(CHECK_SECONDS)
    imports = "import claude_memory.daemon.main"
    probe = await anyio.run_process([sys.executable, "-P", "-c", imports], check=False)
    if probe.returncode:
        cause = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"the newly installed version does not load: {cause}")
    lifetime.end(start_again=True)


def become_new_release(on_demand: bool) -> NoReturn:
    """The process keeps its id, so whatever started it goes on watching it."""
    os.execv(sys.executable, [*COMMAND, "serve", *(["--on-demand"] if on_demand else [])])
