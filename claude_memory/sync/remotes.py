"""The remotes that hold segments: a folder, or PostgreSQL. Their methods block."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.sync.segments import Segment

MAX_SEGMENT_BYTES = 256 * 2**20
MAX_DRAFT_SECONDS = 3600
_FILE_NAME = re.compile(r"([0-9a-f]{16})-(\d+)-(\d+)(\D.*)?\.segment")


class Remote(Protocol):
    """A store of encrypted segments."""

    def prepare(self) -> None: ...
    def segments(self) -> list[Segment]: ...
    def get(self, segment: Segment) -> bytes:
        """Empty if the segment is not there."""

    def add(self, segment: Segment, data: bytes) -> bool:
        """False if the segment is there already."""

    def replace(self, segment: Segment, data: bytes) -> None:
        """Does nothing if the segment is not there."""

    def delete(self, segment: Segment) -> None: ...
    def close(self) -> None: ...


def is_postgres(address: str) -> bool:
    return address.startswith(("postgresql://", "postgres://"))


def open_remote(address: str, password: str | None) -> Remote:
    if not is_postgres(address):
        return FolderRemote(Path(address, "claude-memory-sync"))
    from claude_memory.sync.postgres_remote import PostgresRemote

    return PostgresRemote(address, password)


class FolderRemote:
    """A folder that another tool keeps in step, with one file for each segment."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def prepare(self) -> None:
        with explained_errors():
            self._folder.mkdir(parents=True, exist_ok=True)

    def segments(self) -> list[Segment]:
        found = []
        with explained_errors():
            for path in self._folder.iterdir():
                with suppress(FileNotFoundError):  # Compacted meanwhile.
                    if name := _FILE_NAME.fullmatch(path.name):
                        file, copy = path.stat(), path.name if name[4] else ""
                        place = name[1], int(name[2]), int(name[3])
                        found.append(Segment(*place, file.st_size, copy, file.st_mtime_ns))
                    elif _is_abandoned_draft(path):
                        path.unlink()
        return found

    def get(self, segment: Segment) -> bytes:
        with explained_errors():
            return read_if_present(str(self._path(segment)), MAX_SEGMENT_BYTES) or b""

    def add(self, segment: Segment, data: bytes) -> bool:
        if is_new := not self._path(segment).exists():
            with explained_errors():
                self._folder.stat()  # Or the folder of an unmounted drive would be made again.
                replace_file(self._path(segment), data)
        return is_new

    def replace(self, segment: Segment, data: bytes) -> None:
        if self._path(segment).exists():
            with explained_errors():
                replace_file(self._path(segment), data)

    def delete(self, segment: Segment) -> None:
        with explained_errors():
            self._path(segment).unlink(missing_ok=True)

    def close(self) -> None:
        pass

    def _path(self, segment: Segment) -> Path:
        return self._folder / (segment.copy or f"{segment.name}.segment")


def _is_abandoned_draft(path: Path) -> bool:
    """A killed writer leaves one, and no purge would reach it."""
    return path.match(".*.segment.*.tmp") and time.time() - path.stat().st_mtime > MAX_DRAFT_SECONDS
