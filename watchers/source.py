"""`Source`, which lists and reads the transcripts of one agent."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from claude_memory.files.globs import Globs, has_wildcard
from claude_memory.records.messages import ToolKind
from claude_memory.records.transcripts import Chunk, Cursor, Entry, FileStat
from claude_memory.watchers.format import Format
from claude_memory.watchers.parser import Parser
from claude_memory.watchers.tail import Line, Tail, read_file
from claude_memory.watchers.transcript_files import file_signature, open_regular, signature_of


@dataclass(frozen=True)
class Source:
    """A folder of transcripts in one format. It holds no open file, so it can be pickled."""

    name: str
    root: Path
    """The folder to watch. It may not exist."""
    format: Format
    patterns: tuple[str, ...]
    """Globs for the transcripts below `root`."""
    paths: tuple[tuple[str, str], ...] = ()
    """Folders as the transcripts name them, each with its name on this machine."""
    is_database: ClassVar[bool] = False

    def owns(self, path: str) -> bool:
        """Whether this is one of its transcripts, judged by the path alone."""
        return path.startswith(self._prefix) and bool(
            self._globs.matches(path[len(self._prefix) :])
        )

    def ignores(self, path: str) -> bool:
        """Whether a file that it owns is only a copy or a by-product of a transcript."""
        return self.format.ignores is not None and self.format.ignores(path)

    def may_hold(self, folder: str) -> bool:
        """Whether transcripts could lie below this path, were it a folder."""
        relative = folder[len(self._prefix) :] + "/"
        return folder.startswith(self._prefix) and bool(self._globs.leads_on(relative))

    def changed_by(self, path: str) -> str | None:
        """The transcript that a write to `path` changes."""
        return path if self.owns(path) and not self.ignores(path) else None

    def watched_folders(self) -> list[str]:
        """The root, or just those of its folders that the patterns name."""
        tops = {pattern.partition("/")[0] if "/" in pattern else "*" for pattern in self.patterns}
        if any(map(has_wildcard, tops)):
            return [str(self.root)]
        return [self._prefix + top for top in sorted(tops)]

    def scan(self, problems: list[str]) -> Iterator[tuple[str, FileStat]]:
        """All of its transcripts. What cannot be listed is added to `problems`."""
        for path, status in self._globs.find(str(self.root), problems):
            if not self.ignores(path):
                yield path, signature_of(status)

    def signature(self, path: str) -> FileStat | None:
        """None if the file is gone, or is no regular file."""
        return file_signature(path)

    def read(self, path: str, cursor: Cursor | None) -> Generator[Chunk, None, None]:
        """What is new since `cursor`, or everything if that no longer applies. Blocks.

        There is always a chunk, and only the last has a signature. Raises OSError or UserError,
        after giving what it could read.
        """
        with closing(self._read(path, cursor)) as chunks:
            for chunk in chunks:
                if self.paths:
                    for entry in (*chunk.entries, *chunk.cursor.pending.values()):
                        if entry.arguments:
                            entry.arguments = replace(entry.arguments, mounts=self.paths)
                    chunk.entries[:] = map(self.localise, chunk.entries)
                yield chunk

    def lines(self, path: str) -> Generator[tuple[Parser, Line], None, None]:
        """Each line from the top, with the parser to feed it to. For looking at a file."""
        with open_regular(path) as file:
            tail = Tail(self.format, self.name, path, file, None)
            for line in tail.lines():
                yield tail.parser, line

    def localise(self, entry: Entry) -> Entry:
        """The entry with this machine's names for its folders and files."""
        tool = entry.tool
        if tool and tool.kind in (ToolKind.EDIT, ToolKind.READ):
            tool = replace(tool, target=local_path(tool.target, self.paths))
        if (work := entry.work) and work.files:
            files = tuple(local_path(path, self.paths) for path in work.files)
            entry = replace(entry, work=replace(work, files=files))
        folder, cwd = local_path(entry.folder, self.paths), local_path(entry.cwd, self.paths)
        return replace(entry, folder=folder, cwd=cwd, tool=tool)

    def _read(self, path: str, cursor: Cursor | None) -> Generator[Chunk, None, None]:
        return read_file(self.format, self.name, path, cursor)

    @cached_property
    def _prefix(self) -> str:
        return os.path.join(self.root, "")

    @cached_property
    def _globs(self) -> Globs:
        return Globs(self.patterns)


def local_path(path: str, mounts: tuple[tuple[str, str], ...]) -> str:
    """This machine's name for a path that a transcript names."""
    for theirs, ours in mounts:
        rest = path[len(theirs) :]
        if path and path.startswith(theirs) and rest[:1] in ("", "/", "\\"):
            return ours + (rest.replace("\\", "/") if "\\" in theirs else rest)
    return path
