"""Locates the folders that a batch's sessions worked in. A slow one delays only its own files."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from claude_memory.capture.backlog import Batch, Part, contents
from claude_memory.capture.placement import Folders, Location, Locations
from claude_memory.pipeline.errors import FileError
from claude_memory.projects.locator import Locator
from claude_memory.records.clues import Clue
from claude_memory.records.projects import RepoLocation

BATCH_WAIT_SECONDS = 0.5
PLACE_SECONDS = 5


class Places:
    """The folders' locations. Each is kept a few seconds, as a backlog names it in every batch."""

    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self._found: dict[tuple[str, str | None], tuple[float, RepoLocation]] = {}

    async def of(self, folder: str, origin_hint: str | None) -> RepoLocation:
        key, now = (folder, origin_hint), anyio.current_time()
        if key not in self._found or self._found[key][0] < now - PLACE_SECONDS:
            self._found[key] = now, await self.locator.place_of(folder, origin_hint)
        return self._found[key][1]


@dataclass(slots=True)
class _Lookup:
    """The search for one folder's location."""

    origin_hint: str | None = None
    clues: list[Clue] = field(default_factory=list)
    done: anyio.Event = field(default_factory=anyio.Event)
    result: Location = None

    async def run(self, folder: str, places: Places, exclude: tuple[str, ...]) -> None:
        try:
            location = await places.of(folder, self.origin_hint)
            is_excluded = await places.locator.is_excluded(folder, location, exclude, self.clues)
            self.result = None if is_excluded else location
        except Exception as error:
            self.result = FileError.of(error, folder)
        self.done.set()


async def locate_batch(
    batch: Batch[Folders],
    places: Places,
    exclude: tuple[str, ...],
    tasks: TaskGroup,
    pass_on: Callable[[Batch[Locations]], Awaitable[None]],
) -> None:
    """Pass each part on with its locations: at once, or from `tasks` if a folder is slow."""
    lookups = _lookups(batch)

    def results(folders: Folders) -> Locations:
        return {folder: lookups[folder].result for folder in folders.origin_hints}

    async def finish(awaited: frozenset[str], parts: Batch[Folders]) -> None:
        for folder in awaited:
            await lookups[folder].done.wait()
        await pass_on([part.map(results) for part in parts])

    for folder, lookup in lookups.items():
        tasks.start_soon(lookup.run, folder, places, exclude)
    with anyio.move_on_after(BATCH_WAIT_SECONDS):
        for lookup in lookups.values():
            await lookup.done.wait()
    by_awaited: defaultdict[frozenset[str], list[Part[Folders]]] = defaultdict(list)
    for part in batch:
        by_awaited[frozenset(f for f in _named(part) if not lookups[f].done.is_set())].append(part)
    ready = by_awaited.pop(frozenset(), [])
    for awaited, late in by_awaited.items():
        tasks.start_soon(finish, awaited, late)
    if ready:
        await finish(frozenset(), ready)


def _lookups(batch: Batch[Folders]) -> dict[str, _Lookup]:
    lookups: defaultdict[str, _Lookup] = defaultdict(_Lookup)
    for _, folders in contents(batch):
        for folder, hint in folders.origin_hints.items():
            lookups[folder].origin_hint = lookups[folder].origin_hint or hint
            lookups[folder].clues += folders.clues.get(folder, ())
    return lookups


def _named(part: Part[Folders]) -> Iterable[str]:
    return () if isinstance(part.content, FileError) else part.content.origin_hints
