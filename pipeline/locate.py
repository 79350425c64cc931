"""The capture stage that locates a batch's folders. A slow folder delays only its own files."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from claude_memory.pipeline.stages import Batch, Part
from claude_memory.projects.locator import Locator
from claude_memory.records.projects import RepoLocation

BATCH_WAIT_SECONDS = 0.5


@dataclass(slots=True)
class _Lookup:
    """One folder's place, while it is being found."""

    origin_hint: str | None = None
    done: anyio.Event = field(default_factory=anyio.Event)
    place: RepoLocation | None = None
    """None if the folder is excluded."""
    error: Exception | None = None

    async def run(self, folder: str, locator: Locator, exclude: tuple[str, ...]) -> None:
        try:
            place = await locator.place_of(folder, self.origin_hint)
            self.place = None if await locator.is_excluded(folder, place, exclude) else place
        except Exception as error:
            self.error = error
        self.done.set()

    async def fill_in(self, part: Part, folder: str) -> None:
        if not self.done.is_set():
            await self.done.wait()
        part.places[folder] = self.place
        if self.error:
            part.job.error, part.reading = part.job.error or self.error, None


async def place_parts(
    batch: Batch,
    locator: Locator,
    exclude: tuple[str, ...],
    tasks: TaskGroup,
    pass_on: Callable[[Batch], Awaitable[None]],
) -> None:
    """Fill in each part's `places` and pass it on: at once, or from `tasks` if a folder is slow."""

    async def finish(parts: Batch) -> None:
        for part in parts:
            for folder in part.places:
                await lookups[folder].fill_in(part, folder)
        await pass_on(parts)

    lookups = _lookups_for(batch)
    for folder, lookup in lookups.items():
        tasks.start_soon(lookup.run, folder, locator, exclude)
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


def _lookups_for(batch: Batch) -> dict[str, _Lookup]:
    """Also notes each part's folders in its `places`."""
    lookups: defaultdict[str, _Lookup] = defaultdict(_Lookup)
    for part in batch:
        if reading := part.reading:
            for entry in (*reading.entries, *reading.cursor.pending.values()):
                part.places[entry.folder] = None
                lookup = lookups[entry.folder]
                lookup.origin_hint = lookup.origin_hint or entry.origin
    return lookups
