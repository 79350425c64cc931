"""Reads an export into records, and refuses it at the first line that is damaged."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import orjson
from msgspec import Struct
from msgspec.structs import asdict

from claude_memory.errors import UsageError, UserError
from claude_memory.records.claims import Act, Claim, Statement, Trust
from claude_memory.records.clues import ProjectClue
from claude_memory.records.messages import Message, Rewind, Title, Tool
from claude_memory.records.projects import GLOBAL, Link, RepoLocation
from claude_memory.records.text import storable
from claude_memory.records.times import Millis, from_iso
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.records.validation import validate
from claude_memory.records.work import Work
from claude_memory.store.llm_queue import Reading
from claude_memory.transfer import export_schema as schema
from claude_memory.transfer.export_writer import FORMAT, VERSION
from claude_memory.watchers.bounded_json import TooManyValuesError, decode_json


class ExportedProject(NamedTuple):
    """A project of an export, under the key that its other records name it by."""

    key: str
    place: RepoLocation
    merged_into: str | None
    asked: bool
    """Whether `merged_into` stands for a link, as it does in version 1, which has no links."""


class ExportedMessage(NamedTuple):
    """A message of an export, with what the store knew about it."""

    message: Message
    reading: Reading
    origin: int | None
    """The project that it was said in, before any merge. None if that is unknown."""


class ExportedClaim(NamedTuple):
    """A claim of an export, with the project that it was said in."""

    claim: Claim
    origin: int | None


Readers = Mapping[str, tuple[type, Callable[["LineReader", Any], object]]]
"""For each type of line: its schema, and the method that makes a record of it."""


class _DamageError(UsageError):
    """Says what is wrong with a line, without quoting it."""


def read_export(
    lines: Iterable[bytes], name: str, readers: Readers
) -> Iterator[tuple[str, object]]:
    """Each record with its type. Projects come first, and a `project_id` counts them from 1."""
    reader, number = LineReader(readers), 1
    try:
        for number, line in enumerate(lines, 1):
            content = line.removeprefix(codecs.BOM_UTF8) if number == 1 else line
            if content.strip() and (record := reader.read(content)):
                yield record
        if not reader.ended:
            raise _DamageError("the file ends here without its closing record, so it was cut short")
    except UsageError as damage:
        raise UserError(f"{name}, line {number}: {damage}; nothing was imported") from None


class LineReader:
    """Checks the lines of one export, and has a method to read each kind of record."""

    def __init__(self, readers: Readers) -> None:
        self.ended = False
        self._version = 0
        self._records = 0
        self._projects: dict[str, int] = {}
        self._merge_targets: set[str] = set()
        self._readers = readers

    def read(self, line: bytes) -> tuple[str, object] | None:
        if self.ended:
            raise _DamageError("it follows the closing record")
        try:
            value = decode_json(line)
        except TooManyValuesError as error:
            raise _DamageError(str(error)) from None
        except orjson.JSONDecodeError:
            raise _DamageError("it is not valid JSON in UTF-8") from None
        if not self._version:
            self._version = _version_in(value)
            return None
        if not isinstance(value, dict):
            raise _DamageError("it is not a JSON object")
        if (kind := validate(value, schema.Line).type) == "end":
            self._end(validate(value, schema.EndLine).records)
            return None
        if kind == "fact":  # Facts are derived anew.
            self._records += 1
            return None
        if kind not in self._readers:
            raise _DamageError(f"type must be one of {', '.join(self._readers)}, fact, end")
        self._records += 1
        shape, to_record = self._readers[kind]
        return kind, to_record(self, _made_storable(validate(value, shape)))

    def project(self, line: schema.ProjectLine) -> ExportedProject:
        if self._records != len(self._projects) + 1:
            raise _DamageError("projects must come before the other records")
        if line.key in self._projects:
            raise _DamageError("an earlier project has the same key")
        self._projects[line.key] = self._records
        if line.merged_into:
            self._merge_targets.add(line.merged_into)
        place = RepoLocation(line.root, line.git_dir, line.origin, line.first_commit)
        return ExportedProject(line.key, place, line.merged_into, asked=self._version == 1)

    def link(self, line: schema.LinkLine) -> Link:
        ends = self._number_of(line.source, "source"), self._number_of(line.target, "target")
        return Link(*ends, line.joined, _time(line.at, "at"))

    def clue(self, line: schema.ClueLine) -> ProjectClue:
        return ProjectClue(self._number_of(line.project_key, "project_key"), line.kind, line.digest)

    def message(self, line: schema.MessageLine) -> ExportedMessage:
        message = _message(line, self._project_of(line))
        reading = Reading(line.read_by_model, line.replaces_rules)
        return ExportedMessage(message, reading, self._origin_of(line))

    def claim(self, line: schema.ClaimLine) -> ExportedClaim:
        return ExportedClaim(_claim(line, self._project_of(line)), self._origin_of(line))

    def tombstone(self, line: schema.TombstoneLine) -> Tombstone:
        return Tombstone(line.kind, line.id, _time(line.at, "at"))

    def pause(self, line: schema.PauseLine) -> Pause:
        return Pause(
            _time(line.start, "start"), None if line.end is None else _time(line.end, "end")
        )

    def title(self, line: schema.TitleLine) -> Title:
        return Title(line.session_id, line.text)

    def rewind(self, line: schema.RewindLine) -> Rewind:
        return Rewind(line.session_id, line.position, _time(line.at, "at"))

    def _project_of(self, line: schema.MessageLine | schema.ClaimLine) -> int:
        if line.project_key is None:
            return GLOBAL
        return self._number_of(line.project_key, "project_key")

    def _origin_of(self, line: schema.MessageLine | schema.ClaimLine) -> int | None:
        if line.said_in is None:
            return None if line.project_key in self._merge_targets else self._project_of(line)
        return self._number_of(line.said_in, "said_in")

    def _number_of(self, key: str, field: str) -> int:
        if key not in self._projects:
            raise _DamageError(f"{field} names no project of this file")
        return self._projects[key]

    def _end(self, written: int) -> None:
        if written != self._records:
            raise _DamageError(f"{written} records were written, but {self._records} are here")
        if self._merge_targets - self._projects.keys():
            raise _DamageError("a project is merged into one that is not in this file")
        self.ended = True


def _version_in(value: object) -> int:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise _DamageError("it is not an export's header (for transcripts, use `ingest`)")
    if (version := validate(value, schema.HeaderLine).version) > VERSION:
        raise _DamageError(
            f"a newer claude-memory wrote this (version {version}; this one reads up to "
            f"{VERSION}), so upgrade to import it"
        )
    return version


def _made_storable(line: Struct) -> Struct:
    for name, value in asdict(line).items():
        if isinstance(value, str):
            setattr(line, name, storable(value))
        elif isinstance(value, Struct):
            _made_storable(value)
    return line


def _time(text: str, name: str) -> Millis:
    try:
        return from_iso(text)
    except ValueError:
        raise _DamageError(f"{name} must be an ISO 8601 time") from None


def _message(line: schema.MessageLine, project_id: int) -> Message:
    if not all(0 <= start <= end for start, end in line.pasted):
        raise _DamageError("pasted must be pairs of a start and an end")
    return Message(
        id=line.id,
        source=line.source,
        source_id=line.source_id,
        session_id=line.session_id,
        project_id=project_id,
        role=line.role,
        at=_time(line.at, "at"),
        text=line.text,
        branch=line.branch,
        via=line.via,
        position=line.position,
        tool=None if line.tool is None else Tool(**asdict(line.tool)),
        work=None if line.work is None else _work(line.work),
        pasted=line.pasted,
        replayed=line.replayed,
        time_guessed=line.time_guessed,
    )


def _work(work: schema.WorkField) -> Work:
    return Work(work.kind, work.ref, tuple(map(storable, work.files)), work.replaces)


def _claim(line: schema.ClaimLine, project_id: int) -> Claim:
    if line.act is Act.UNDO and not line.action:  # It would cancel every plain statement.
        raise _DamageError("an undo must name an action")
    return Claim(
        id=line.id,
        project_id=project_id,
        statement=Statement(**asdict(line.statement)),
        by=line.by,
        trust=Trust[line.trust.upper()],
        origin=line.origin,
        said_at=_time(line.said_at, "said_at"),
        learned_at=_time(line.learned_at, "learned_at"),
        act=line.act,
        message_id=line.message_id,
        session_id=line.session_id,
        branch=line.branch,
        action=line.action,
        waiting=line.waiting,
        target=line.target,
    )
