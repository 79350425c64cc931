"""Reads one JSON Lines file from a cursor, in chunks of bounded size."""

import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from copy import copy, deepcopy
from typing import BinaryIO, TypeAlias

from claude_memory.errors import UserError
from claude_memory.records.text import Json, decode_saved, storable
from claude_memory.records.transcripts import Chunk, Cursor, FileStat
from claude_memory.watchers.bounded_json import decode_json
from claude_memory.watchers.format import Format
from claude_memory.watchers.parser import Parser, count_prompts
from claude_memory.watchers.salvage import salvage
from claude_memory.watchers.saved_commands import saved_templates
from claude_memory.watchers.transcript_files import (
    fingerprint,
    open_regular,
    plain_bytes,
    signature_of,
)

Line: TypeAlias = tuple[Sequence[Json], str]
"""A line's records, and what is wrong with it, if anything."""

MAX_LINE = 64 << 20
STRETCH = 2 << 20
MIN_SKIPPED_LINE = 2000
"""A shorter one is decoded as quickly as it is looked at."""

LIST = "list"
"""The key under which `Format.assemble` is given a document that is a list."""
_LIST_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=\[)")

DAMAGED = "damaged"
TOO_LONG = f"longer than {MAX_LINE >> 20} MB"
UNFINISHED = "half-written: it is read when its end arrives"


def read_file(
    form: Format, source: str, path: str, cursor: Cursor | None
) -> Generator[Chunk, None, None]:
    with open_regular(path) as file:
        tail = Tail(form, source, path, file, cursor)
        try:
            for records, _ in tail.lines(skips=tail.parser.is_ballast):
                for record in records:
                    tail.parser.try_feed(record)
                if tail.offset - tail.start.offset >= STRETCH:
                    yield tail.take_chunk(finished=False)
        except (OSError, UserError):
            yield tail.take_chunk(finished=False)
            raise
        yield tail.take_chunk(finished=True)


class Tail:
    """One pass over an open file, from the cursor if that still applies, else from the top."""

    def __init__(
        self, form: Format, source: str, path: str, file: BinaryIO, cursor: Cursor | None
    ) -> None:
        self._form, self._file = form, file
        self._stat = signature_of(os.fstat(file.fileno()))
        self._stream = plain_bytes(file, path)
        self._is_document = form.documents and path.lower().endswith(".json")
        self._plain_text = form.plain_text if path.lower().endswith(".txt") else None
        self._is_document |= self._plain_text is not None
        self._resumable = self._stream is file and not (self._is_document or form.assemble)
        self._waits = False
        self._last_line = b""
        resumed = self._resume(cursor) if cursor and cursor.source == source else None
        self.start = cursor if cursor and resumed else Cursor(path=path, source=source)
        self.parser = resumed or form.parser()
        self._path, self.offset, self._skipped = path, self.start.offset, self.start.skipped
        self.parser.file_time = max(self._stat.modified_ns // 1_000_000, 0)
        self.parser.templates = saved_templates(form)
        if not self.parser.folder:
            self._follow_clues()
        file.seek(self.offset)

    def lines(self, skips: Callable[[bytes], bool] = lambda _: False) -> Iterator[Line]:
        """`skips` picks long lines that are not decoded, and give no record."""
        if self._waits:
            return
        if not self._form.assemble:
            yield from self._lines(skips)
            return
        faults: list[Line] = []

        def records() -> Iterator[Json]:
            for found, fault in self._lines(skips):
                if fault:
                    faults.append(((), fault))
                yield from found

        for record in self._form.assemble(self._path, records()):
            yield (record,), ""
        yield from faults

    def _lines(self, skips: Callable[[bytes], bool]) -> Iterator[Line]:
        read = self._stream.read if self._is_document else self._stream.readline
        while line := read(MAX_LINE + 1):
            if len(line) > MAX_LINE and not line.endswith(b"\n"):
                records, fault = self._pass_over(read_so_far=len(line))
            elif self._plain_text:
                records, fault = self._plain_text(decode_saved(line)), ""
                self.offset += len(line)
            elif len(line) > MIN_SKIPPED_LINE and skips(line):
                records, fault, self._last_line = (), "", line
                self.offset += len(line)
            else:
                data = self._as_object(line)
                try:
                    record = decode_json(data)
                except ValueError:
                    record = None
                records, fault = ((record,), "") if type(record) is dict else self._repair(data)
                if fault is not UNFINISHED:
                    self.offset += len(line)
                    self._last_line = line
            yield records, fault
            if fault is UNFINISHED:
                return

    def take_chunk(self, *, finished: bool) -> Chunk:
        """Return all that was parsed since the last chunk, with the cursor after it."""
        parser, before = self.parser, self.start
        self.start = Cursor(
            path=self._path,
            source=before.source,
            signature=self._stat if finished else None,
            offset=self.offset,
            fingerprint=self._fingerprint(),
            state=parser.notes(),
            pending={key: copy(entry) for key, entry in parser.pending.items()},
            skipped=self._skipped,
            typed=before.typed + count_prompts(parser.entries),
        )
        entries, rewinds, titles = parser.take()
        failures, parser.failures = parser.failures, []
        authors, parser.authors = parser.authors, {}
        return Chunk(
            agent=self._form.agent,
            cursor=self.start,
            size=self.offset - before.offset,
            entries=entries,
            rewinds=rewinds,
            titles=titles,
            from_start=not before.offset,
            failures=failures,
            authors=authors,
        )

    def _resume(self, cursor: Cursor) -> Parser | None:
        if not (self._resumable and cursor.offset and _only_grew(cursor.signature, self._stat)):
            return None
        if cursor.fingerprint != fingerprint(self._file, cursor.offset):
            return None
        try:
            parser = self._form.parser(**deepcopy(cursor.state))
        except TypeError:  # the notes of another version
            return None
        parser.pending = {key: copy(entry) for key, entry in cursor.pending.items()}
        return parser

    def _as_object(self, line: bytes) -> bytes:
        opening = self._is_document and self._form.assemble and _LIST_OPENING.match(line)
        return b'{"%b": %b}' % (LIST.encode(), line[opening.end() :]) if opening else line

    def _follow_clues(self) -> None:
        clues, parser = self._form.clues(self._path), self.parser
        parser.session = parser.session or storable(clues.session)
        parser.folder = parser.cwd = storable(clues.folder)
        parser.subagent |= clues.subagent
        self._waits = clues.wait

    def _fingerprint(self) -> str:
        """Empty, so that the next pass starts over, if the file was rewritten under this one."""
        if not self._resumable:
            return ""
        mark = fingerprint(self._file, self.offset)
        if signature_of(os.fstat(self._file.fileno())) != self._stat:
            before, end = self.start, self._last_line[-4096:]
            self._resumable = os.pread(self._file.fileno(), len(end), self.offset - len(end)) == end
            if before.offset and before.fingerprint != fingerprint(self._file, before.offset):
                self._resumable = False
        return mark if self._resumable else ""

    def _repair(self, line: bytes) -> Line:
        ended = line.endswith(b"\n") or self._is_document
        if not ended and not line.rstrip(b" \t\r\0").endswith(b"}"):
            return (), UNFINISHED
        found = salvage(line, None if self._is_document else self.parser.recognises)
        if not ended and not found.ends_whole:
            return (), UNFINISHED
        self._skipped += found.damaged
        return found.records, DAMAGED if found.damaged else ""

    def _pass_over(self, read_so_far: int) -> Line:
        """Skip the rest of an over-long line. What is written to it later counts as damage."""
        self.offset += read_so_far
        self._last_line = b""
        self._skipped += 1
        while piece := self._stream.readline(STRETCH):
            self.offset += len(piece)
            if piece.endswith(b"\n") and not self._is_document:
                break
        return (), TOO_LONG


def _only_grew(before: FileStat | None, now: FileStat) -> bool:
    return before in (None, now) or bool(
        before and before.inode == now.inode and before.size < now.size
    )
