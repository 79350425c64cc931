"""Read, redact and distill for the files of one lane, in the service or in a worker process.

A chunk stays here between the stages. Only what the service must look up goes back to it, so a
worker copies no text but the redacted result.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from claude_memory.capture.placement import Folders, Locations, folders_of, placed
from claude_memory.pipeline.distill.chunks import DistilledChunk, distill_chunk
from claude_memory.pipeline.errors import FileError, attempt
from claude_memory.pipeline.read import RawChunk, ReadRequest, read
from claude_memory.pipeline.redact.chunks import AdmissionPolicy, RedactedChunk, redact_chunk
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.store import session_pauses

In = TypeVar("In")
Out = TypeVar("Out")


class Redacted(NamedTuple):
    """What the service learns of a chunk that has been redacted."""

    resumed_sessions: Mapping[str, Millis]
    """Those whose earlier replies may be in the store, each with its first time in the chunk."""
    blocked: FileError | None
    """Why some sessions of a database were left out."""


@dataclass(slots=True)
class _OpenFile:
    request: ReadRequest
    chunks: Generator[RawChunk | FileError, None, None]
    chunk: RawChunk | RedactedChunk | None = None
    blocked: FileError | None = None
    replies: Mapping[str, Message | None] = field(default_factory=dict)
    """What the assistant last said in each session, as far as the file has been distilled."""


class Stages:
    """The files that a lane is reading. Each chunk takes `read`, `redact` and `distill` in turn."""

    def __init__(self) -> None:
        self._files: dict[str, _OpenFile] = {}

    def apply(
        self,
        stage: Callable[..., Out | FileError],
        inputs: Mapping[str, In | FileError],
        *shared: object,
    ) -> dict[str, Out | FileError]:
        """Run a stage on each file, by path. An error, given or met, closes its file. Blocks."""
        results: dict[str, Out | FileError] = {}
        for path, given in inputs.items():
            if isinstance(given, FileError):
                results[path] = given
            else:
                results[path] = attempt(path, stage, self, path, given, *shared)
            if isinstance(results[path], FileError) and (file := self._files.pop(path, None)):
                file.chunks.close()
        return results

    def read(self, path: str, request: ReadRequest | None) -> Folders | FileError:
        """Read the first chunk of a request, or with none the file's next."""
        if request:
            self._files[path] = _OpenFile(request, read(request))
        file = self._files[path]
        if isinstance(raw := next(file.chunks), FileError):
            return raw
        if raw.is_last:
            file.chunks.close()
        file.chunk = raw
        return folders_of(raw)

    def redact(
        self,
        path: str,
        locations: Locations,
        exclude: tuple[str, ...],
        pauses: Sequence[Pause],
        data: Path,
    ) -> Redacted | FileError:
        file = self._files[path]
        assert isinstance(file.chunk, RawChunk)
        is_shared = file.request.source.is_database
        located = placed(file.chunk, locations, file.blocked, is_shared=is_shared)
        if isinstance(located, FileError):
            return located
        sessions = {entry.session_id for entry in located.raw.all_entries}
        own_pauses = {id: session_pauses.of_session(data, id) for id in sessions}
        policy = AdmissionPolicy(located.locations, exclude, pauses, own_pauses)
        file.chunk, file.blocked = redact_chunk(located.raw, policy), located.blocked
        resumed = reversed(file.chunk.messages) if file.request.cursor else ()
        starts = {m.session_id: m.at for m in resumed if m.session_id not in file.replies}
        return Redacted(starts, located.blocked)

    def distill(
        self,
        path: str,
        stored_replies: Mapping[str, Message | None],
        pauses: Sequence[Pause],
        now: Millis,
    ) -> DistilledChunk:
        file = self._files[path]
        assert isinstance(file.chunk, RedactedChunk)
        distilled = distill_chunk(file.chunk, {**file.replies, **stored_replies}, pauses, now)
        if distilled.is_last:
            del self._files[path]
        file.chunk, file.replies = None, distilled.replies
        return distilled
