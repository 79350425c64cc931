"""The capture stage that locates the folders of a batch. A slow folder delays only its own files."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from claude_memory.pipeline.locating import Locator
from claude_memory.pipeline.stages import Batch, Part
from claude_memory.records.evidence import Place

BATCH_WAIT_SECONDS = 0.5


@dataclass(slots=True)
class _Lookup:
    """One folder's place, while it is being found."""

    origin_hint: str | None = None
    done: anyio.Event = field(default_factory=anyio.Event)
    place: Place | None = None
    """None if the folder is excluded."""
    error: Exception | None = None


async def place_parts(
    batch: Batch,
    locator: Locator,
    exclude: tuple[str, ...],
    tasks: TaskGroup,
    pass_on: Callable[[Batch], Awaitable[None]],
) -> None:
    """Fill in each part's `places` and pass it on: at once, or from `tasks` if a folder is slow."""
    lookups: defaultdict[str, _Lookup] = defaultdict(_Lookup)
    hints = [(part, _origin_hints(part)) for part in batch]
    for part, own in hints:
        part.places = dict.fromkeys(own)
        for folder, hint in own.items():
            lookups[folder].origin_hint = lookups[folder].origin_hint or hint

    async def look_up(folder: str, lookup: _Lookup) -> None:
        try:
            place = await locator.place_of(folder, lookup.origin_hint)
            lookup.place = None if await locator.is_excluded(folder, place, exclude) else place
        except Exception as error:
            lookup.error = error
        lookup.done.set()

    async def finish(parts: Batch) -> None:
        for part in parts:
            for folder in part.places:
                await lookups[folder].done.wait()
                part.places[folder] = lookups[folder].place
                if error := lookups[folder].error:
                    part.job.error, part.reading = part.job.error or error, None
        await pass_on(parts)

    for folder, lookup in lookups.items():
        tasks.start_soon(look_up, folder, lookup)
    with anyio.move_on_after(BATCH_WAIT_SECONDS):
        for lookup in lookups.values():
            await lookup.done.wait()
    by_awaited: defaultdict[frozenset[str], Batch] = defaultdict(list)
    for part in batch:
        by_awaited[frozenset(f for f in part.places if not lookups[f].done.is_set())].append(part)
    ready = by_awaited.pop(frozenset(), [])
    for late in by_awaited.values():
        tasks.start_soon(finish, late)
    if ready:
        await finish(ready)


def _origin_hints(part: Part) -> dict[str, str | None]:
    hints: dict[str, str | None] = {}
    if reading := part.reading:
        for entry in (*reading.entries, *reading.cursor.pending.values()):
            hints[entry.folder] = hints.get(entry.folder) or entry.origin
    return hints
