"""Operations that keep an on-demand service alive, or end it."""

import os
import re

import anyio

from claude_memory import __version__
from claude_memory.contracts.service import ATTEND, GIVE_WAY, GiveWayResult
from claude_memory.contracts.shapes import Empty
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements


@implements(ATTEND)
async def attend(memory: Memory, caller: Caller) -> Empty:
    """Never answers: a client keeps an on-demand service alive by waiting here."""
    await anyio.Event().wait()
    return {}


@implements(GIVE_WAY)
async def give_way(
    memory: Memory, caller: Caller, *, to_version: str | None = None
) -> GiveWayResult:
    """An on-demand service ends for a regular one, or for a newer version."""
    lifetime = memory.lifetime
    outranked = to_version is None or _numbers(to_version) > _numbers(__version__)
    if gives_way := lifetime.on_demand and outranked:
        lifetime.end()
    return {"gives_way": gives_way, "pid": os.getpid(), "version": __version__}


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
