"""Finds transcript files: all that the sources hold, or those that a user names."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import storable
from claude_memory.records.transcripts import FileStat
from claude_memory.watchers.catalog import recognise
from claude_memory.watchers.source import Source

SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst", ".db", ".sqlite", ".sqlite3")
RECENT_SECONDS = 3600
RECENT_FILES = 32


class TranscriptFile(NamedTuple):
    """A transcript's path, with its source and its last known `stat`."""

    source: Source
    path: str
    signature: FileStat


class RecentFiles:
    """The most recently written transcripts, which are polled for changes."""

    def __init__(self) -> None:
        self._files: dict[str, TranscriptFile] = {}

    def note(self, files: Iterable[TranscriptFile]) -> None:
        oldest = time.time_ns() - RECENT_SECONDS * 10**9
        known = self._files | {f.path: f for f in files if f.signature.modified_ns > oldest}
        latest = sorted(known.values(), key=lambda file: -file.signature.modified_ns)
        self._files = {f.path: f for f in latest[:RECENT_FILES] if f.signature.modified_ns > oldest}

    def changed(self) -> list[TranscriptFile]:
        now = ((file, file.source.signature(file.path)) for file in self._files.values())
        return [file._replace(signature=new) for file, new in now if new and new != file.signature]


def scan(sources: Iterable[Source], problems: list[str]) -> list[TranscriptFile]:
    return [TranscriptFile(source, *file) for source in sources for file in source.scan(problems)]


def source_named(name: str, sources: Sequence[Source]) -> list[Source]:
    if chosen := [source for source in sources if source.name == name]:
        return chosen
    raise UsageError(f"{name!r} is not a source: use {', '.join(s.name for s in sources)}")


def of_session(files: Sequence[TranscriptFile], session_id: str) -> list[TranscriptFile]:
    """A session's files. Gemini CLI names a file by the id's first eight characters."""
    for mark in (session_id, f"-{session_id[:8]}."):
        if own := [file for file in files if mark in file.path]:
            return own
    raise UserError(f"no transcript of session {session_id} was found")


def transcripts_at(
    paths: list[str], sources: Sequence[Source], problems: list[str]
) -> list[TranscriptFile]:
    found = []
    for path in paths:
        if not os.path.exists(path):
            raise UserError(f"{storable(path)}: no such file or folder")
        if os.path.isdir(path):
            here = list(_transcripts_under(path, sources, problems))
            if not here and not any(source.root.is_relative_to(path) for source in sources):
                raise UserError(f"{storable(path)} holds no transcript in a supported format")
            found += here
        else:
            try:
                file = _as_transcript(path, sources)
            except OSError as error:
                raise UserError(f"cannot read {storable(path)}: {error.strerror}") from error
            if file is None:
                raise UserError(f"{storable(path)} is not a transcript in a supported format")
            found.append(file)
    return list({file.path: file for file in found}.values())


def _transcripts_under(
    top: str, sources: Sequence[Source], problems: list[str]
) -> Iterator[TranscriptFile]:
    def note(error: OSError) -> None:
        problems.append(f"cannot read {error.filename}: {error.strerror}")

    for folder, _, names in os.walk(top, onerror=note):
        for path in (os.path.join(folder, name) for name in names):
            try:
                owner = next((source for source in sources if source.owns(path)), None)
                likely = not owner.ignores(path) if owner else path.lower().endswith(SUFFIXES)
                if likely and (file := _as_transcript(path, sources, owner)):
                    yield file
            except OSError as error:
                note(error)


def _as_transcript(
    path: str, sources: Sequence[Source], owner: Source | None = None
) -> TranscriptFile | None:
    if not os.path.isfile(path):
        return None
    source = owner or recognise(path, sources)
    if source is None and os.path.getsize(path) == 0:  # A session that has only just begun.
        source = next((source for source in sources if source.owns(path)), None)
    signature = source.signature(path) if source else None
    return TranscriptFile(source, path, signature) if source and signature else None
