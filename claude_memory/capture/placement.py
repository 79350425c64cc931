"""Which folders a chunk names, and what follows for it from where those turn out to be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.pipeline.read import RawChunk
from claude_memory.records.clues import Clue
from claude_memory.records.projects import RepoLocation
from claude_memory.records.transcripts import Entry

Location: TypeAlias = RepoLocation | FileError | None
"""The result of looking a folder up. None if it is excluded."""
Locations: TypeAlias = Mapping[str, Location]


class Folders(NamedTuple):
    """The folders that a chunk names."""

    origin_hints: Mapping[str, str | None]
    """Each folder, with the remote that the transcript names for it."""
    clues: Mapping[str, list[Clue]]


@dataclass(frozen=True, slots=True)
class LocatedChunk:
    """A raw chunk, with the location of each of its folders: None where one is excluded."""

    raw: RawChunk
    locations: Mapping[str, RepoLocation | None]
    blocked: FileError | None
    """Why some of its sessions were left out."""


def folders_of(raw: RawChunk) -> Folders:
    hints: dict[str, str | None] = {}
    clues: dict[str, list[Clue]] = {}
    for entry in raw.all_entries:
        hints[entry.folder] = hints.get(entry.folder) or entry.origin
        if entry.cwd:
            hints.setdefault(entry.cwd)
        if entry.clues:
            clues.setdefault(entry.folder, []).extend(entry.clues)
    return Folders(hints, clues)


def placed(
    raw: RawChunk, locations: Locations, blocked: FileError | None, *, is_shared: bool
) -> LocatedChunk | FileError:
    """A blocked folder ends the reading of its file, unless all projects share that file.

    There the other folders go on, and every chunk from then on is incomplete. `blocked` is what
    the file's previous chunk had.
    """
    used = {entry.folder for entry in raw.all_entries}
    if len(locations) > 1:
        raw = _in_repositories(raw, locations)
        used |= {entry.folder for entry in raw.all_entries}
    locations = {folder: found for folder, found in locations.items() if folder in used}
    for error in (found for found in locations.values() if isinstance(found, FileError)):
        if not (is_shared and error.kind is ErrorKind.NO_ACCESS):
            return error
        blocked = blocked or error
    known = {f: found for f, found in locations.items() if not isinstance(found, FileError)}
    return LocatedChunk(raw.only_in(known) if blocked else raw, known, blocked)


def _in_repositories(raw: RawChunk, locations: Locations) -> RawChunk:
    """The chunk, with what was said inside another repository than its session's given to that."""

    def moved(entry: Entry) -> Entry:
        start, here = locations[entry.folder], locations[entry.cwd or entry.folder]
        if not isinstance(start, RepoLocation) or isinstance(here, FileError):
            return entry
        is_elsewhere = here is None or here.git_dir not in (None, start.git_dir)
        return replace(entry, folder=entry.cwd, clues=()) if is_elsewhere else entry

    chunk = raw.parsed
    pending = {key: moved(entry) for key, entry in chunk.cursor.pending.items()}
    cursor = replace(chunk.cursor, pending=pending)
    return replace(raw, parsed=replace(chunk, entries=[*map(moved, chunk.entries)], cursor=cursor))
