"""The remotes that hold segments: a folder, or PostgreSQL. Their methods block."""

import re
from pathlib import Path
from typing import Protocol

from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.sync.segments import Segment

MAX_SEGMENT_BYTES = 256 * 2**20
_FILE_NAME = re.compile(r"([0-9a-f]{16})-(\d+)-(\d+)(\D.*)?\.segment")


class Remote(Protocol):
    """A store of encrypted segments."""

    def prepare(self) -> None: ...
    def segments(self) -> list[Segment]: ...
    def get(self, segment: Segment) -> bytes:
        """Empty if the segment is not there."""

    def add(self, segment: Segment, data: bytes) -> bool:
        """False if the segment is there already."""

    def replace(self, segment: Segment, data: bytes) -> None: ...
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
                if name := _FILE_NAME.fullmatch(path.name):
                    try:
                        size = path.stat().st_size
                    except FileNotFoundError:  # Compacted meanwhile.
                        continue
                    copy = path.name if name[4] else ""
                    found.append(Segment(name[1], int(name[2]), int(name[3]), size, copy))
        return found

    def get(self, segment: Segment) -> bytes:
        with explained_errors():
            return read_if_present(str(self._path(segment)), MAX_SEGMENT_BYTES) or b""

    def add(self, segment: Segment, data: bytes) -> bool:
        if is_new := not self._path(segment).exists():
            self.replace(segment, data)
        return is_new

    def replace(self, segment: Segment, data: bytes) -> None:
        with explained_errors():
            replace_file(self._path(segment), data)

    def delete(self, segment: Segment) -> None:
        with explained_errors():
            self._path(segment).unlink(missing_ok=True)

    def close(self) -> None:
        pass

    def _path(self, segment: Segment) -> Path:
        return self._folder / (segment.copy or f"{segment.name}.segment")
