"""Commits a unit of work for an operation, and then brings the files in line with the database."""

from collections.abc import Callable
from typing import Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.records.claims import Claim
from claude_memory.service.context import Memory
from claude_memory.service.leftovers import Leftovers, find_leftovers
from claude_memory.service.publish import refresh_snapshots_briefly
from claude_memory.service.scrub import scrub

P = ParamSpec("P")
T = TypeVar("T")


class Erasure(NamedTuple, Generic[T]):
    """The result of a change that may have erased text, and where that text still is."""

    result: T
    leftovers: Leftovers


async def commit(
    memory: Memory,
    change: Callable[Concatenate[UnitOfWork, P], T],
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Run `change` in one transaction. If it changed any fact, refresh the snapshots."""
    result, work = await _write(memory, lambda work: change(work, *args, **kwargs))
    if work.facts_changed:
        await refresh_snapshots_briefly(memory)
    return result


async def commit_erasure(memory: Memory, change: Callable[[UnitOfWork], T]) -> Erasure[T]:
    """`commit` for a change that applies tombstones. It also scrubs what they erased.

    A cancelled caller leaves what a crash does: the change is whole or absent, and the next scrub
    finishes it. A caller that wants the scrub to end regardless shields this call.
    """
    result, work = await _write(memory, change)
    leftovers = await finish_erasure(memory, work.erased_claims)
    if work.facts_changed and not work.erased_claims:  # Or the scrub has refreshed them.
        await refresh_snapshots_briefly(memory)
    return Erasure(result, leftovers)


async def finish_erasure(memory: Memory, erased: list[Claim]) -> Leftovers:
    """Scrub the files, and name the snapshots that still state any of the erased claims."""
    unscrubbed = await scrub(memory)
    left = await find_leftovers(memory, erased)
    return left._replace(problems=[*unscrubbed, *left.problems])


async def _write(memory: Memory, change: Callable[[UnitOfWork], T]) -> tuple[T, UnitOfWork]:
    return await memory.database.write(in_unit, memory.settings, lambda work: (change(work), work))
