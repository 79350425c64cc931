"""Reads an export, and refuses it at the first line that is not as `writing` leaves it."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple, TypeVar

import orjson

from claude_memory.errors import UserError
from claude_memory.records.claims import Act, By, Claim, Origin, Polarity, Scope, Statement, Trust
from claude_memory.records.messages import Message, Rewind, Role, Title, Tool, ToolKind, Via
from claude_memory.records.projects import GLOBAL, RepoLocation
from claude_memory.records.text import storable
from claude_memory.records.times import Millis, from_iso
from claude_memory.records.tombstones import Pause, Tombstone, TombstoneKind
from claude_memory.transfer.export_writer import FORMAT, VERSION
from claude_memory.watchers.bounded_json import TooManyValuesError, decode_json

E = TypeVar("E", bound=Enum)

_MAX_NUMBER = 2**63 - 1


class ExportedProject(NamedTuple):
    key: str
    place: RepoLocation
    merged_into: str | None


class ExportedMessage(NamedTuple):
    message: Message
    read_by_model: bool
    origin: int | None
    """The project that it was said in, before any merge. None if that is unknown."""


class ExportedClaim(NamedTuple):
    claim: Claim
    origin: int | None


Record = ExportedProject | Tombstone | Pause | ExportedMessage | Title | Rewind | ExportedClaim


class _DamageError(Exception):
    """Says what is wrong with a line, without quoting it."""


class _Fields:
    def __init__(self, value: object, what: str) -> None:
        if not isinstance(value, dict):
            raise _DamageError(f"{what} is not a JSON object")
        self._values = value

    def get(self, name: str, expected: str, *kinds: type) -> Any:
        if name not in self._values:
            raise _DamageError(f"{name} is missing")
        if type(value := self._values[name]) not in kinds:
            raise _DamageError(f"{name} must be {expected}")
        return value

    def is_null(self, name: str) -> bool:
        return name in self._values and self._values[name] is None

    def text(self, name: str) -> str:
        return storable(self.get(name, "a string", str))

    def name(self, name: str) -> str:
        if text := self.text(name):
            return text
        raise _DamageError(f"{name} is empty")

    def text_or_none(self, name: str) -> str | None:
        return None if self.is_null(name) else self.text(name)

    def flag(self, name: str) -> bool:
        return bool(self.get(name, "true or false", bool))

    def optional_flag(self, name: str) -> bool:
        return name in self._values and self.flag(name)

    def optional_text(self, name: str) -> str | None:
        return self.text_or_none(name) if name in self._values else None

    def whole(self, name: str) -> int:
        if abs(number := int(self.get(name, "a whole number", int))) > _MAX_NUMBER:
            raise _DamageError(f"{name} is too large")
        return number

    def time(self, name: str) -> Millis:
        try:
            return from_iso(self.text(name))
        except ValueError:
            raise _DamageError(f"{name} must be an ISO 8601 time") from None

    def choice(self, name: str, kind: type[E]) -> E:
        """Each member is written as its name in lower case."""
        if (member := kind.__members__.get(self.text(name).upper())) is None:
            raise _DamageError(f"{name} must be one of {', '.join(kind.__members__).lower()}")
        return member

    def part(self, name: str) -> "_Fields":
        return _Fields(self.get(name, "an object", dict), name)


def read_export(lines: Iterable[bytes], name: str) -> Iterator[Record]:
    """Projects come first. A message's or claim's `project_id` counts them from 1."""
    reader, number = _ExportReader(), 1
    try:
        for number, line in enumerate(lines, 1):
            content = line.removeprefix(codecs.BOM_UTF8) if number == 1 else line
            if content.strip() and (record := reader.read(content)):
                yield record
        if not reader.ended:
            raise _DamageError("the file ends here without its closing record, so it was cut short")
    except _DamageError as damage:
        raise UserError(f"{name}, line {number}: {damage}; nothing was imported") from None


class _ExportReader:
    def __init__(self) -> None:
        self.ended = False
        self._begun = False
        self._records = 0
        self._projects: dict[str, int] = {}
        self._merge_targets: set[str] = set()
        self._readers: Mapping[str, Callable[[_Fields], Record | None]] = {
            "project": self._project,
            "tombstone": _tombstone,
            "pause": _pause,
            "message": lambda fields: _message(
                fields, self._project_of(fields), self._origin_of(fields)
            ),
            "title": _title,
            "rewind": _rewind,
            "claim": lambda fields: ExportedClaim(
                _claim(fields, self._project_of(fields)), self._origin_of(fields)
            ),
            "fact": lambda _: None,
        }

    def read(self, line: bytes) -> Record | None:
        if self.ended:
            raise _DamageError("it follows the closing record")
        try:
            value = decode_json(line)
        except TooManyValuesError as error:
            raise _DamageError(str(error)) from None
        except orjson.JSONDecodeError:
            raise _DamageError("it is not valid JSON in UTF-8") from None
        if not self._begun:
            _check_header(value)
            self._begun = True
            return None
        fields = _Fields(value, "it")
        if (kind := fields.text("type")) == "end":
            self._end(fields.whole("records"))
            return None
        if kind not in self._readers:
            raise _DamageError(f"type must be one of {', '.join(self._readers)}, end")
        self._records += 1
        return self._readers[kind](fields)

    def _project(self, fields: _Fields) -> ExportedProject:
        if self._records != len(self._projects) + 1:
            raise _DamageError("projects must come before the other records")
        if (key := fields.name("key")) in self._projects:
            raise _DamageError("an earlier project has the same key")
        self._projects[key] = self._records
        details = map(fields.text_or_none, ("git_dir", "origin", "first_commit"))
        if target := fields.text_or_none("merged_into"):
            self._merge_targets.add(target)
        return ExportedProject(key, RepoLocation(fields.name("root"), *details), target)

    def _project_of(self, fields: _Fields) -> int:
        if (key := fields.text_or_none("project_key")) is None:
            return GLOBAL
        if key not in self._projects:
            raise _DamageError("project_key names no project of this file")
        return self._projects[key]

    def _origin_of(self, fields: _Fields) -> int | None:
        if (key := fields.optional_text("said_in")) is None:
            is_merged = fields.text_or_none("project_key") in self._merge_targets
            return None if is_merged else self._project_of(fields)
        if key not in self._projects:
            raise _DamageError("said_in names no project of this file")
        return self._projects[key]

    def _end(self, written: int) -> None:
        if written != self._records:
            raise _DamageError(f"{written} records were written, but {self._records} are here")
        if self._merge_targets - self._projects.keys():
            raise _DamageError("a project is merged into one that is not in this file")
        self.ended = True


def _check_header(value: object) -> None:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise _DamageError("it is not an export's header (for transcripts, use `ingest`)")
    if (version := _Fields(value, "it").whole("version")) < 1:
        raise _DamageError("version must be 1 or more")
    if version > VERSION:
        raise _DamageError(
            f"a newer claude-memory wrote this (version {version}; this one reads up to "
            f"{VERSION}), so upgrade to import it"
        )


def _tombstone(fields: _Fields) -> Tombstone:
    return Tombstone(fields.choice("kind", TombstoneKind), fields.name("id"), fields.time("at"))


def _pause(fields: _Fields) -> Pause:
    return Pause(fields.time("start"), None if fields.is_null("end") else fields.time("end"))


def _title(fields: _Fields) -> Title:
    return Title(fields.text("session_id"), fields.text("text"))


def _rewind(fields: _Fields) -> Rewind:
    return Rewind(fields.text("session_id"), fields.whole("position"), fields.time("at"))


def _message(fields: _Fields, project_id: int, origin: int | None) -> ExportedMessage:
    message = Message(
        id=fields.name("id"),
        source=fields.name("source"),
        source_id=fields.text("source_id"),
        session_id=fields.text("session_id"),
        project_id=project_id,
        role=fields.choice("role", Role),
        at=fields.time("at"),
        text=fields.text("text"),
        branch=fields.text_or_none("branch"),
        via=fields.choice("via", Via),
        position=fields.whole("position"),
        tool=None if fields.is_null("tool") else _tool(fields.part("tool")),
        pasted=tuple(map(_span, fields.get("pasted", "a list", list))),
        replayed=fields.flag("replayed"),
        time_guessed=fields.flag("time_guessed"),
    )
    return ExportedMessage(message, fields.optional_flag("read_by_model"), origin)


def _tool(fields: _Fields) -> Tool:
    kind = fields.choice("kind", ToolKind)
    return Tool(fields.text("name"), kind, fields.text("target"), fields.flag("failed"))


def _span(value: object) -> tuple[int, int]:
    match value:
        case [int(start), int(end)] if 0 <= start <= end:
            return start, end
    raise _DamageError("pasted must hold pairs of a start and an end")


def _claim(fields: _Fields, project_id: int) -> Claim:
    claim = Claim(
        id=fields.name("id"),
        project_id=project_id,
        statement=_statement(fields.part("statement")),
        by=fields.choice("by", By),
        trust=fields.choice("trust", Trust),
        origin=fields.choice("origin", Origin),
        said_at=fields.time("said_at"),
        learned_at=fields.time("learned_at"),
        act=fields.choice("act", Act),
        message_id=fields.text_or_none("message_id"),
        session_id=fields.text_or_none("session_id"),
        branch=fields.text_or_none("branch"),
        action=fields.text("action"),
        waiting=fields.flag("waiting"),
    )
    if claim.act is Act.UNDO and not claim.action:  # It would cancel every plain statement.
        raise _DamageError("an undo must name an action")
    return claim


def _statement(fields: _Fields) -> Statement:
    return Statement(
        subject=fields.text("subject"),
        predicate=fields.text("predicate"),
        object=fields.text("object"),
        text=fields.text("text"),
        quote=fields.text("quote"),
        polarity=fields.choice("polarity", Polarity),
        scope=fields.choice("scope", Scope),
        proposed=fields.flag("proposed"),
        confidence=fields.get("confidence", "a number", float, int),
        supersedes=fields.flag("supersedes"),
        replaces=fields.text("replaces"),
        time_hint=fields.text("time_hint"),
        passage=fields.text("passage"),
    )
