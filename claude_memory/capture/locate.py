"""Locates the folders that a batch's sessions worked in. A slow one delays only its own files."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

import anyio
from anyio.abc import TaskGroup

from claude_memory.capture.backlog import Batch, Part
from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.pipeline.read import RawChunk
from claude_memory.projects.locator import Locator
from claude_memory.records.clues import Clue
from claude_memory.records.projects import RepoLocation
from claude_memory.records.transcripts import Entry

BATCH_WAIT_SECONDS = 0.5

_Result = RepoLocation | FileError | None
"""Of looking a folder up. None if it is excluded."""


@dataclass(frozen=True, slots=True)
class LocatedChunk:
    """A raw chunk, with the location of each of its folders: None where one is excluded."""

    raw: RawChunk
    locations: Mapping[str, RepoLocation | None]


@dataclass(slots=True)
class _Lookup:
    """The search for one folder's location."""

    origin_hint: str | None = None
    clues: list[Clue] = field(default_factory=list)
    done: anyio.Event = field(default_factory=anyio.Event)
    result: _Result = None

    async def run(self, folder: str, locator: Locator, exclude: tuple[str, ...]) -> None:
        try:
            location = await locator.place_of(folder, self.origin_hint)
            is_excluded = await locator.is_excluded(folder, location, exclude, self.clues)
            self.result = None if is_excluded else location
        except Exception as error:
            self.result = FileError.of(error, folder)
        self.done.set()


async def locate_batch(
    batch: Batch[RawChunk],
    locator: Locator,
    exclude: tuple[str, ...],
    tasks: TaskGroup,
    pass_on: Callable[[Batch[LocatedChunk]], Awaitable[None]],
) -> None:
    """Pass each part on with its locations: at once, or from `tasks` if a folder is slow."""
    hints = {part.job: _origin_hints(part.content) for part in batch}
    lookups: defaultdict[str, _Lookup] = defaultdict(_Lookup)
    for folder, hint in (item for found in hints.values() for item in found.items()):
        lookups[folder].origin_hint = lookups[folder].origin_hint or hint
    for entry in (entry for part in batch for entry in _entries(part.content)):
        lookups[entry.folder].clues += entry.clues

    async def finish(awaited: frozenset[str], parts: Batch[RawChunk]) -> None:
        for folder in awaited:
            await lookups[folder].done.wait()
        await pass_on([_located(p, {f: lookups[f].result for f in hints[p.job]}) for p in parts])

    for folder, lookup in lookups.items():
        tasks.start_soon(lookup.run, folder, locator, exclude)
    with anyio.move_on_after(BATCH_WAIT_SECONDS):
        for lookup in lookups.values():
            await lookup.done.wait()
    by_awaited: defaultdict[frozenset[str], list[Part[RawChunk]]] = defaultdict(list)
    for part in batch:
        awaited = frozenset(f for f in hints[part.job] if not lookups[f].done.is_set())
        by_awaited[awaited].append(part)
    ready = by_awaited.pop(frozenset(), [])
    for awaited, late in by_awaited.items():
        tasks.start_soon(finish, awaited, late)
    if ready:
        await finish(frozenset(), ready)


def _entries(raw: RawChunk | FileError) -> list[Entry]:
    if isinstance(raw, FileError):
        return []
    return [*raw.parsed.entries, *raw.parsed.cursor.pending.values()]


def _origin_hints(raw: RawChunk | FileError) -> dict[str, str | None]:
    """Each folder of the chunk, with the remote that the transcript names for it."""
    hints: dict[str, str | None] = {}
    for entry in _entries(raw):
        hints[entry.folder] = hints.get(entry.folder) or entry.origin
        if entry.cwd:
            hints.setdefault(entry.cwd)
    return hints


def _in_repositories(raw: RawChunk, results: Mapping[str, _Result]) -> RawChunk:
    """The chunk, with what was said inside another repository than its session's given to that."""

    def placed(entry: Entry) -> Entry:
        start, here = results[entry.folder], results[entry.cwd or entry.folder]
        if not isinstance(start, RepoLocation) or isinstance(here, FileError):
            return entry
        is_elsewhere = here is None or here.git_dir not in (None, start.git_dir)
        return replace(entry, folder=entry.cwd, clues=()) if is_elsewhere else entry

    chunk = raw.parsed
    pending = {key: placed(entry) for key, entry in chunk.cursor.pending.items()}
    cursor = replace(chunk.cursor, pending=pending)
    return replace(raw, parsed=replace(chunk, entries=[*map(placed, chunk.entries)], cursor=cursor))


def _located(part: Part[RawChunk], results: Mapping[str, _Result]) -> Part[LocatedChunk]:
    """A blocked folder ends its file's job, except in a database that all projects share.

    There the job goes on with the other folders, and notes in `blocked` that it is incomplete.
    """
    job, raw = part.job, part.content
    if isinstance(raw, FileError):
        return Part(job, raw, part.is_last)
    started_in = {entry.folder for entry in _entries(raw)}
    raw = _in_repositories(raw, results)
    used = started_in | {entry.folder for entry in _entries(raw)}
    results = {folder: result for folder, result in results.items() if folder in used}
    for error in (result for result in results.values() if isinstance(result, FileError)):
        if not (job.source.is_database and error.kind is ErrorKind.NO_ACCESS):
            return Part(job, error, part.is_last)
        job.blocked = job.blocked or error
    locations = {f: found for f, found in results.items() if not isinstance(found, FileError)}
    located = LocatedChunk(raw.only_in(locations) if job.blocked else raw, locations)
    return Part(job, located, part.is_last)
