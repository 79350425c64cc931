"""Detects capture that has stopped without an error, as when an agent changes its format."""

import os
import re
from collections.abc import Iterator, Mapping

from claude_memory.files.globs import Globs
from claude_memory.records.times import DAY, now
from claude_memory.records.transcripts import FileStat
from claude_memory.store.cursors import CursorProgress
from claude_memory.watchers.source import Source

NEWEST_FILES = 3
MIN_SILENT_BYTES = 20_000
MIN_UNUSED_RECORDS = 50
MAX_UNREAD_AGE = 30 * DAY
"""An older file of another form is not reported, so a stray one is no lasting problem."""

_SESSION_NAME = re.compile(r"[0-9a-f]{8}|^(?:session|rollout|events|chat|transcript)\b", re.I)
_BY_PRODUCT = re.compile(
    r"^\.|(?:[.-](?:lock|tmp|temp|bak|backup|orig|swp|wakatime|png|jpe?g|(?:meta|runtime|worktree)\.json)|~)$"
    r"|^sessions\.json",
    re.I,
)


def silence_problems(
    source: Source, files: Mapping[str, FileStat], read: Mapping[str, CursorProgress]
) -> Iterator[str]:
    """`files` are the source's transcripts, and `read` says how far each was read. Blocks."""
    # Sub-agents' transcripts never hold typed turns. A database holds everybody's.
    own = [p for p in files if p in read and (source.is_database or not read[p].delegated)]
    own.sort(key=lambda path: files[path].modified_ns)
    grown = [path for path in own if read[path].offset >= MIN_SILENT_BYTES][-NEWEST_FILES:]
    advice = "so its format may have changed: try `claude-memory sources test FILE`, and upgrade"
    if grown and not any(read[path].typed for path in grown):
        yield f"{source.name}: its newest transcripts hold no typed turns, {advice}"
    elif stalled := [path for path in own[-NEWEST_FILES:] if _has_stalled(read[path])]:
        yield f"{source.name}: {stalled[-1]} has grown by records that are not understood, {advice}"
    if unread := _other_forms(source, files) + _unreadable(source):
        more = f" and {len(unread) - 1} more" if len(unread) > 1 else ""
        yield f"{source.name}: cannot read the form of {unread[0]}{more}: upgrade claude-memory"


def _has_stalled(reached: CursorProgress) -> bool:
    return reached.missed > 0 or reached.unused >= MIN_UNUSED_RECORDS


def _other_forms(source: Source, files: Mapping[str, FileStat]) -> list[str]:
    """Recent files that lie where transcripts do and are named like them, but have another suffix.

    One that shares its name with a transcript, as a database's log does, belongs to that.
    """
    places = Globs({_stem(pattern) + ".*" for pattern in source.patterns})
    known, oldest = set(map(_stem, files)), (now() - MAX_UNREAD_AGE) / 1000
    return sorted(
        path
        for path, status in places.find(str(source.root), [])
        if _stem(path) not in known and not source.owns(path)
        if status.st_size and status.st_mtime > oldest
        if source.is_database or _SESSION_NAME.search(os.path.basename(path))
        if not _BY_PRODUCT.search(os.path.basename(path))
    )


def _unreadable(source: Source) -> list[str]:
    found = source.format.unreadable(source.root) if source.format.unreadable else []
    oldest = (now() - MAX_UNREAD_AGE) * 10**6
    stats = ((path, source.signature(path)) for path in map(str, found))
    return sorted(path for path, stat in stats if stat and stat.size and stat.modified_ns > oldest)


def _stem(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, name.partition(".")[0])
