"""A preview of the first backfill, for `init`. It reads only the top of each transcript."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.locate import locate
from claude_memory.settings import Settings
from claude_memory.watchers.catalog import configured_sources
from claude_memory.watchers.source import Source

TOP_LINES = 30


class TranscriptCount(NamedTuple):
    """One source's transcript files, and their total size in bytes."""

    source: Source
    files: list[str]
    size: int


@dataclass(frozen=True)
class BackfillPreview:
    """The transcripts that a backfill would read, by source."""

    counts: list[TranscriptCount]

    def projects(self, settings: Settings) -> list[tuple[str, int]]:
        """The root and session count of each project that is not excluded, busiest first."""
        is_excluded, root_of = exclusion(settings.capture.exclude), cache(_root_of)
        folders = (f for s in self.counts for path in s.files for f in _folders(s.source, path))
        roots = (root_of(folder) for folder in folders if not is_excluded(folder))
        return Counter(root for root in roots if not is_excluded(root)).most_common()


def preview_backfill(settings: Settings) -> BackfillPreview:
    sources, problems = configured_sources(settings)
    counts = []
    for source in sources:
        if found := dict(source.scan(problems)):
            counts.append(
                TranscriptCount(source, list(found), sum(file.size for file in found.values()))
            )
    return BackfillPreview(counts)


def _root_of(folder: str) -> str:
    """The project root, or the folder itself if inaccessible, which the backfill reports."""
    try:
        return locate(folder).root
    except FolderAccessError:
        return folder


def _folders(source: Source, path: str) -> list[str]:
    """The working folder of each session in a file. The backfill reports read errors."""
    many = source.is_database
    sessions: dict[str, str] = {}
    with suppress(OSError, UserError), closing(source.lines(path)) as lines:
        for parser, (records, _) in islice(lines, None if many else TOP_LINES):
            for record in records:
                parser.try_feed(record)
            entries = map(source.localise, parser.take()[0])
            sessions |= {entry.session_id: entry.folder for entry in entries if entry.folder}
            if sessions and not many:
                break
    return list(sessions.values())
