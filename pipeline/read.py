"""The read stage: turns the new part of a transcript into chunks that are not yet redacted."""

from collections.abc import Container, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from claude_memory.pipeline.errors import FileError
from claude_memory.pipeline.future_times import redate_chunk
from claude_memory.records import times
from claude_memory.records.times import Millis
from claude_memory.records.transcripts import Chunk, Cursor, Entry, FileStat
from claude_memory.watchers.source import Source


@dataclass(frozen=True, slots=True)
class ReadRequest:
    """A file to read, from `cursor` or else from its start."""

    source: Source
    path: str
    stat: FileStat
    cursor: Cursor | None


@dataclass(frozen=True, slots=True)
class RawChunk:
    """A parsed chunk that may hold secrets. Only the redact stage reads its text."""

    parsed: Chunk
    start: Cursor | None
    """Where it began. The stored cursor must still be there when it is committed."""
    redated: Mapping[Millis, Millis]
    """The new time for each of its times that lay in the future."""
    incomplete: bool = False
    """Entries of the file were left out and must be read again, so its cursor must not move."""

    @property
    def is_last(self) -> bool:
        return self.parsed.cursor.signature is not None

    @property
    def all_entries(self) -> list[Entry]:
        """With the calls that await their result."""
        return [*self.parsed.entries, *self.parsed.cursor.pending.values()]

    def only_in(self, folders: Container[str]) -> "RawChunk":
        """An incomplete chunk with the entries of these folders alone."""
        entries = [entry for entry in self.parsed.entries if entry.folder in folders]
        cursor = replace(self.parsed.cursor, pending={})
        # A title waits too: it may be made of words that a pause keeps out of those entries.
        parsed = replace(self.parsed, cursor=cursor, entries=entries, titles=[])
        return replace(self, parsed=parsed, incomplete=True)


def read(request: ReadRequest) -> Generator[RawChunk | FileError, None, None]:
    """The file's chunks, which end with one that `is_last` or with an error. Blocks.

    The file stays open between chunks, because a compressed one cannot be resumed at an offset.
    """
    start = request.cursor
    try:
        with closing(request.source.read(request.path, start)) as chunks:
            for chunk in chunks:
                parsed, redated = redate_chunk(chunk, request.stat, times.now())
                yield RawChunk(parsed, start, redated)
                start = parsed.cursor
    except Exception as error:
        yield FileError.of(error, request.path)
